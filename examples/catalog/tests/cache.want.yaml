objects:
  - kind: Terraform
    spec:
      path: ./cache
      sourceRef: {name: modules}
      vars:
        - {name: node_type, value: cache.t4g.medium}
        - {name: allowed_cidrs, value: [10.1.0.0/16]}
  - {kind: Ingress, spec: {ingressClassName: nginx}}
