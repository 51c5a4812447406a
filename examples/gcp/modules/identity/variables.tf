variable "name" {
  description = "Unique name, from which every resource takes its own."
  type        = string

  validation {
    condition     = can(regex("^[a-z](-?[a-z0-9])*$", var.name)) && length(var.name) <= 48
    error_message = "The name must be a lower-case DNS label of at most 48 characters that starts with a letter and has no double hyphen."
  }
}

variable "project" {
  description = "Id of the Google Cloud project."
  type        = string
}

variable "region" {
  description = "Google Cloud region."
  type        = string
}

variable "labels" {
  description = "Labels for every resource that takes them."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "namespace" {
  description = "Kubernetes namespace of the ServiceAccounts."
  type        = string

  validation {
    condition     = can(regex("^[a-z0-9]([-a-z0-9]*[a-z0-9])?$", var.namespace))
    error_message = "The namespace must be a DNS label."
  }
}

variable "workload_pool" {
  description = "The cluster's workload identity pool."
  type        = string

  validation {
    condition     = endswith(var.workload_pool, ".svc.id.goog")
    error_message = "The pool must have the form PROJECT.svc.id.goog."
  }
}

variable "hmac_keys" {
  description = "Make an HMAC key for each account that has a role on a bucket."
  type        = bool
  default     = false
  nullable    = false
}

variable "roles" {
  description = "The accounts to make, by key: the one ServiceAccount that may act as each, and its roles on resources, by their full names."
  type = map(object({
    service_account = string
    statements = list(object({
      role      = string
      resources = list(string)
    }))
  }))

  validation {
    condition     = alltrue([for workload in var.roles : can(regex("^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$", workload.service_account))])
    error_message = "Each service_account must be the name of a ServiceAccount."
  }

  validation {
    condition = alltrue(flatten([for workload in var.roles : [for s in workload.statements : [for resource in s.resources :
      can(regex("^//(storage\\.googleapis\\.com/projects/_/buckets|pubsub\\.googleapis\\.com/projects/[^/]+/(topics|subscriptions))/[^/]+$", resource))
    ]]]))
    error_message = "Each resource must be the full name of a bucket, a topic or a subscription, such as //storage.googleapis.com/projects/_/buckets/NAME."
  }
}
