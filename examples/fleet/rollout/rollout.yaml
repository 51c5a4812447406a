# The catalog version that claims should have, and the waves in which they get it.
# To roll out, change the version. To undo, revert that commit.
---
apiVersion: batch/v1
kind: Job
metadata:
  name: rollout
  namespace: purlin-system
  annotations:
    # A Job cannot be edited, so Flux replaces it.
    kustomize.toolkit.fluxcd.io/force: enabled
spec:
  # A rollout that stops fails the Job. A pod that is evicted is replaced, and goes on.
  backoffLimit: 0
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
  template:
    spec:
      serviceAccountName: rollout
      restartPolicy: Never
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: rollout
          image: registry.example.com/function-purlin:v1.0.0
          args:
            - rollout
            - start
            - v1.0.0
            - --wave=*-preview,*-dev
            - --wave=*-staging
            - --max-failures=0
            - --soak=10m
            - --replace
          resources: {requests: {cpu: 10m, memory: 128Mi}}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: rollout
  namespace: purlin-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: purlin-rollout
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "purlin:rollout"}
subjects:
  - {kind: ServiceAccount, namespace: purlin-system, name: rollout}
