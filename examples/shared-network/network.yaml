# One network for the namespace. It cannot be removed while a claim uses it.
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata:
  name: network
  namespace: team-a
spec:
  infra:
    net:
      network:
        cidr: 10.20.0.0/16
      # The claims that may ref it.
      shareWith: [billing]
