# What a namespace needs for claims to work in it. purlin check looks for each.
apiVersion: v1
kind: Namespace
metadata:
  name: tenant
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Terraform runs as this account. Give it cloud credentials in each overlay.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tf-runner
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tf-runner
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tf-runner-role}
subjects:
  - {kind: ServiceAccount, name: tf-runner}
---
# tofu-controller finds runners through this.
apiVersion: v1
kind: Service
metadata:
  name: tf-runner
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/created-by: tofu-controller, app.kubernetes.io/name: tf-runner}
---
# A budget that is never met makes a drain wait for the end of each run.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: purlin-runners
spec:
  minAvailable: 10000
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: tf-runner}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata:
  name: purlin-modules
spec:
  url: oci://registry.example.com/purlin-modules
  ref: {tag: v1.0.0}
  interval: 1h
