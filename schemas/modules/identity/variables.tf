variable "name" {
  description = "Unique name, from which every resource takes its own."
  type        = string

  validation {
    condition     = can(regex("^[a-z](-?[a-z0-9])*$", var.name)) && length(var.name) <= 48
    error_message = "The name must be a lower-case DNS label of at most 48 characters that starts with a letter and has no double hyphen."
  }
}

variable "region" {
  description = "AWS region."
  type        = string
}

variable "tags" {
  description = "Tags for every resource."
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

variable "oidc_provider_arn" {
  description = "ARN of the IAM OIDC provider for the cluster's ServiceAccount tokens."
  type        = string

  validation {
    condition     = can(regex("^arn:[a-z-]+:iam::[0-9]{12}:oidc-provider/.+$", var.oidc_provider_arn))
    error_message = "The ARN must have the form arn:aws:iam::ACCOUNT:oidc-provider/ISSUER."
  }
}

variable "roles" {
  description = "The roles to make, by key: the one ServiceAccount that may assume each, and what it may do. A Deny, or a statement with a condition, has guarded_actions in place of actions."
  type = map(object({
    service_account = string
    statements = list(object({
      actions         = optional(list(string), [])
      resources       = list(string)
      guarded_actions = optional(list(string), [])
      effect          = optional(string, "Allow")
      condition       = optional(map(map(list(string))), {})
    }))
  }))

  validation {
    condition     = alltrue([for role in var.roles : can(regex("^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$", role.service_account))])
    error_message = "Each service_account must be the name of a ServiceAccount."
  }

  validation {
    condition     = alltrue(flatten([for role in var.roles : [for s in role.statements : length(concat(s.actions, s.guarded_actions)) > 0 && length(s.resources) > 0]]))
    error_message = "Each statement needs at least one action and one resource."
  }

  validation {
    condition     = alltrue(flatten([for role in var.roles : [for s in role.statements : contains(["Allow", "Deny"], s.effect)]]))
    error_message = "A statement's effect must be Allow or Deny."
  }
}

variable "role_path" {
  description = "IAM path of the roles. A change replaces them, and changes their ARNs."
  type        = string
  default     = "/"
  nullable    = false

  validation {
    condition     = can(regex("^/([!-~]+/)?$", var.role_path))
    error_message = "The path must begin and end with a slash, such as /purlin/."
  }
}

variable "permissions_boundary" {
  description = "ARN of the policy that limits what any of the roles may do."
  type        = string
  default     = null
}
