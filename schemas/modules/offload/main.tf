# Offloads a namespace, for platforms that do so from Terraform and not with a
# claim's offloading field.
#
# When it is destroyed, Liqo deletes the remote namespaces with their volumes.
# Unless Liqo's reflection policy is AllowList, it also copies every Secret of
# the namespace to the peers: keep this module's state in another one.

locals {
  inputs = {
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
}

# An edit fails the plan. The provider cannot update an offloading, nor replace
# one: it does not wait for the deletion and writes to the object that is going,
# so the namespace ends up not offloaded.
resource "terraform_data" "inputs" {
  input      = local.inputs
  depends_on = [liqo_offload.this]

  lifecycle {
    ignore_changes = [input]

    postcondition {
      condition     = jsonencode(self.input) == jsonencode(local.inputs)
      error_message = "Liqo's provider cannot change an offloading. Put back ${jsonencode(self.input)}. To change it, destroy it, which deletes the remote namespaces with their volumes, and apply once the NamespaceOffloading is gone."
    }
  }
}
