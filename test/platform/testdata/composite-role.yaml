# A stand-in for Crossplane's RBAC manager, which would write this once the definition is installed.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: composite:appwithinfras
  labels: {rbac.crossplane.io/aggregate-to-crossplane: "true"}
rules:
  - apiGroups: [platform.purlin.dev]
    resources: [appwithinfras, appwithinfras/status, appwithinfras/finalizers]
    verbs: ["*"]
