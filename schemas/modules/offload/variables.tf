variable "namespace" {
  description = "The namespace to offload."
  type        = string
}

variable "pod_offloading_strategy" {
  description = "Where the namespace's pods may run. With Local, only pods that ask to leave do."
  type        = string
  default     = "Local"
  nullable    = false

  validation {
    condition     = contains(["Local", "Remote", "LocalAndRemote"], var.pod_offloading_strategy)
    error_message = "The strategy must be Local, Remote or LocalAndRemote."
  }
}

variable "namespace_mapping_strategy" {
  description = "How the remote namespaces are named. Liqo's provider cannot set a remote name, so SelectedName is not on offer."
  type        = string
  default     = "DefaultName"
  nullable    = false

  validation {
    condition     = contains(["DefaultName", "EnforceSameName"], var.namespace_mapping_strategy)
    error_message = "The strategy must be DefaultName or EnforceSameName."
  }
}

variable "cluster_selector_terms" {
  description = "The clusters to offload to, as node selector terms over the labels of their virtual nodes. None selects all."
  type = list(object({
    match_expressions = list(object({
      key      = string
      operator = string
      values   = optional(list(string))
    }))
  }))
  default  = []
  nullable = false
}

variable "kubeconfig_path" {
  description = "Path of a kubeconfig file for the local cluster. Leave it out in a pod."
  type        = string
  default     = null
}
