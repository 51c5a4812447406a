objects:
  - kind: Terraform
    spec:
      path: ./postgres
      vars:
        - {name: size, value: medium}
        - {name: multi_az, value: true}
  - {kind: Deployment, spec: {replicas: 2}}
absent:
  - kind: StatefulSet
  - {kind: Terraform, spec: {approvePlan: auto}}
