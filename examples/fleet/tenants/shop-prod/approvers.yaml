# Who may run purlin approve and purlin override in prod.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: approvers
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "purlin:approver"}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: shop-oncall}
