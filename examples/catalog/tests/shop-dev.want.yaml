objects:
  - kind: StatefulSet
    spec: {template: {spec: {containers: [{image: "docker.io/library/postgres:17"}]}}}
  - kind: PersistentVolumeClaim
    spec: {resources: {requests: {storage: 20Gi}}}
  - {kind: Deployment, spec: {replicas: 1}}
absent:
  - kind: Terraform
