objects:
  - {kind: ServiceAccount, metadata: {name: mail-send, annotations: {iam.gke.io/gcp-service-account: $(identity.workers-send)}}}
  - {kind: Terraform, spec: {path: ./postgres, vars: [{name: deletion_protection, value: false}]}}
absent:
  # Only a workload with a bucket gets a key.
  - {kind: Deployment, spec: {template: {spec: {containers: [{env: [{name: AWS_ACCESS_KEY_ID}]}]}}}}
