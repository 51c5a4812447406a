objects:
  - {kind: ServiceAccount, metadata: {name: forge, annotations: {iam.gke.io/gcp-service-account: $(identity.app)}}}
  - {kind: Secret, stringData: {AWS_SECRET_ACCESS_KEY: $(identity.keySecrets_app)}}
  - {kind: Terraform, spec: {path: ./bucket, vars: [{name: deletion_protection, value: true}]}}
  - {kind: Terraform, spec: {path: ./postgres, vars: [{name: deletion_protection, value: true}]}}
  - {kind: Terraform, spec: {path: ./redis, vars: [{name: deletion_protection, value: true}, {name: tls, value: true}]}}
