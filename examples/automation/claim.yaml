# Automation, the default: every change is planned and applied, and drift is
# undone at the next check. Add approval: Manual to review each plan first.
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata:
  name: orders
  namespace: team-a
spec:
  app:
    image: ghcr.io/acme/orders:1.0.0
    env:
      QUEUE_URL: $(infra.orders.url)
  infra:
    orders:
      queue:
        visibilityTimeoutSeconds: 60
