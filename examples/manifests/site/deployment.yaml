apiVersion: apps/v1
kind: Deployment
metadata:
  name: site
spec:
  selector:
    matchLabels: {app: site}
  template:
    metadata:
      labels: {app: site}
    spec:
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: site
          image: ghcr.io/acme/site:5.0.0
          env:
            - name: BUCKET
              value: ${BUCKET}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
