apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ${NAME}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ${NAME}
spec:
  replicas: 0
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: db}]}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: ${NAME}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: ${NAME}-own
  annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}
