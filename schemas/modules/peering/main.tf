# A Liqo peering in which this cluster consumes a remote one.

locals {
  # Only the context's name leaves the file: credentials reach no plan or state.
  current_context = try(yamldecode(file(var.remote_kubeconfig_path))["current-context"], null)
}

# The provider fails every update and never asks for a replacement, so an edit
# has to force one. The file's content is left out: rotating its credentials
# must not unpeer. So is networking at its default, which older states lack.
resource "terraform_data" "inputs" {
  input = merge({
    name                   = var.name
    remote_kubeconfig_path = var.remote_kubeconfig_path
    context                = var.context
    timeout                = var.timeout
  }, [for on in [var.networking] : { networking = on } if !on]...)
}

resource "liqo_peer" "this" {
  remote_kubeconfig   = var.remote_kubeconfig_path
  networking_disabled = var.networking ? null : true
  timeout             = var.timeout

  lifecycle {
    replace_triggered_by = [terraform_data.inputs]

    # The provider passes no context to liqoctl. Going on regardless would peer
    # with the wrong cluster.
    precondition {
      condition     = var.context == null || var.context == local.current_context
      error_message = "The current context of the remote kubeconfig is not ${jsonencode(var.context)}, and Liqo's provider can use no other. Run \"kubectl config use-context\" on the file in the Secret."
    }

    postcondition {
      condition     = self.peer_status == "ready"
      error_message = "The peering ${var.name} is not ready: its status is ${self.peer_status}."
    }
  }
}
