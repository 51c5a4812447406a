# A release that goes cluster group by cluster group: here, then Europe, then the rest.
# Each wave has pods of its own, and changes only once the one before is healthy.
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata:
  name: edge
  namespace: team-d
spec:
  app:
    image: ghcr.io/acme/edge:3.1.0
    port: 8080
    replicas: 2
    rollout:
      rollback: true
      waves:
        - name: home
          replicas: 1
          placement: {strategy: Local}
        - name: europe
          placement:
            strategy: Remote
            clusterSelector:
              matchLabels:
                topology.kubernetes.io/region: europe
        - name: rest
          placement:
            strategy: Remote
            clusterSelector:
              matchExpressions:
                - {key: topology.kubernetes.io/region, operator: NotIn, values: [europe]}
  offloading: {}
