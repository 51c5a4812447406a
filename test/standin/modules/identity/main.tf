# A stand-in for the built-in identity module: the same interface, and no provider.

variable "name" { type = string }

variable "region" { type = string }

variable "tags" {
  type    = map(string)
  default = {}
}

variable "namespace" { type = string }

variable "oidc_provider_arn" { type = string }

variable "role_path" {
  type    = string
  default = "/"
}

variable "permissions_boundary" {
  type    = string
  default = null
}

variable "roles" {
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
}

module "cloud" {
  source = "../cloud"
  type   = "identity"
  name   = var.name
  settings = {
    region            = var.region
    tags              = var.tags
    namespace         = var.namespace
    oidc_provider_arn = var.oidc_provider_arn
    roles             = var.roles
  }
}

output "role_arns" { value = tomap({ for key in keys(var.roles) : key => "arn:aws:iam::123456789012:role/${module.cloud.name}-${key}" }) }
