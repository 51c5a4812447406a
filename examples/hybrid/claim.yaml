# Hybrid: manage one part of what exists, and leave the rest to its owner. Here
# the claim sizes a cluster's node group, and plans no change to its control plane.
# ./modules is the content of the Flux source "modules".
apiVersion: platform.purlin.dev/v1alpha1
kind: AppWithInfra
metadata:
  name: capacity
  namespace: team-a
spec:
  infra:
    nodes:
      module:
        source: modules
        path: cluster
        variables:
          nodes: 5
        # Terraform also plans whatever a target depends on.
        targets: [terraform_data.node_group]
      # The state that the cluster's owner made. Its first plan needs approval.
      state:
        key: platform-cluster
