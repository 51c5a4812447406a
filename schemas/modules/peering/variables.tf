variable "name" {
  description = "Name of the peering, for messages."
  type        = string
}

variable "remote_kubeconfig_path" {
  description = "Path of a kubeconfig file for the cluster to peer with."
  type        = string
}

variable "context" {
  description = "The context of that kubeconfig to peer with. Liqo's provider can use only the current context, so the plan fails if that is another."
  type        = string
  default     = null
}

variable "networking" {
  description = "Whether Liqo joins the two networks with a tunnel. Without it, the pods of the two clusters must already reach each other."
  type        = bool
  default     = true
  nullable    = false
}

variable "timeout" {
  description = "How long to wait for the peering to be ready, such as 10m."
  type        = string
  default     = "10m"
  nullable    = false

  validation {
    condition     = can(regex("^([0-9]+(\\.[0-9]+)?(ms|s|m|h))+$", var.timeout))
    error_message = "The timeout must be a duration, such as 90s or 10m."
  }
}
