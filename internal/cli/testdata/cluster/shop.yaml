# A claim whose database has failed to apply, and which holds its app back.
kind: AppWithInfra
metadata: {name: shop, uid: shop-uid, generation: 4}
spec: {infra: {net: {network: {}}, db: {postgres: {}}, assets: {bucket: {}}}}
status:
  observedGeneration: 4
  phase: Failed
  message: "app is held at shop:2.0.0: infra.db failed to apply: creating RDS instance: InsufficientDBInstanceCapacity"
  outputs: {db: {host: db.example.invalid, port: 5432}}
  nodes:
    - {id: infra.assets, phase: Ready}
    - {id: infra.net, phase: Ready}
    - id: infra.db
      phase: Failed
      reason: ApplyFailed
      message: "infra.db failed to apply: creating RDS instance: InsufficientDBInstanceCapacity"
      needs: [infra.net]
      object: {apiVersion: infra.contrib.fluxcd.io/v1alpha2, kind: Terraform, name: shop-db-0a1b2c3d}
    - {id: jobs.migrate, phase: Held, reason: Blocked, message: jobs.migrate waits for infra.db, needs: [infra.db]}
    - {id: app, phase: Held, reason: Blocked, message: app waits for infra.db, needs: [infra.assets, infra.db, jobs.migrate]}
    - {id: workers.mail, phase: Held, reason: Blocked, message: workers.mail waits for jobs.migrate, needs: [jobs.migrate]}
---
kind: Terraform
metadata: {name: shop-db-0a1b2c3d, generation: 2, labels: {platform.purlin.dev/claim: shop}, ownerReferences: [{controller: true, uid: shop-uid}]}
spec:
  backendConfig: {secretSuffix: shop-db-0a1b2c3d-postgres}
  runnerPodTemplate: {spec: {envFrom: [{secretRef: {name: cloud}}]}}
status:
  conditions:
    - type: Ready
      status: "False"
      reason: TFExecApplyFailed
      observedGeneration: 2
      message: |
        error running Apply: rpc error: code = Internal desc = exit status 1

        Error: creating RDS instance: InsufficientDBInstanceCapacity

          with aws_db_instance.this,
          on main.tf line 12:
            ├────────────────
            │ local.reversed is "yrettab/esroh tcerroc"

        db.example.invalid:5432 refused the key cloud-key-0123 and correct
        horse/battery
---
kind: Secret
metadata: {name: shop-db-0a1b2c3d-outputs, labels: {platform.purlin.dev/claim: shop, platform.purlin.dev/node: infra.db}}
stringData: {host: db.example.invalid, port: "5432", port__type: '"number"', password: correct horse/battery}
---
kind: Secret
metadata: {name: cloud}
stringData: {AWS_SECRET_ACCESS_KEY: cloud-key-0123}
