errors:
  - images need a version or a digest
  - prod buckets must keep versions
  - prod databases need a standby
  - "spec.infra.orders.approval: must be Manual"
  - "spec.infra.orders.deletionPolicy: must be Retain"
