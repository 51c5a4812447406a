# Offloads a namespace, for platforms that do so from Terraform and not with a
# claim's offloading field.
#
# Any edit replaces the offloading, and Liqo then deletes the remote namespaces
# with their volumes. Unless Liqo's reflection policy is AllowList, it also
# copies every Secret of the namespace to the peers: keep this module's state
# in another one.

# The provider fails every update and never asks for a replacement, so an edit
# has to force one.
resource "terraform_data" "inputs" {
  input = {
    namespace                  = var.namespace
    pod_offloading_strategy    = var.pod_offloading_strategy
    namespace_mapping_strategy = var.namespace_mapping_strategy
    cluster_selector_terms     = var.cluster_selector_terms
  }
}

resource "liqo_offload" "this" {
  namespace                  = var.namespace
  pod_offloading_strategy    = var.pod_offloading_strategy
  namespace_mapping_strategy = var.namespace_mapping_strategy
  cluster_selector_terms     = var.cluster_selector_terms

  lifecycle {
    replace_triggered_by = [terraform_data.inputs]
  }
}
