# A stand-in for the built-in peering module: the same interface, and no provider.

variable "name" { type = string }

variable "remote_kubeconfig_path" { type = string }

variable "context" {
  type    = string
  default = null
}

variable "networking" {
  type    = bool
  default = true
}

variable "timeout" {
  type    = string
  default = "10m"
}

module "cloud" {
  source = "../cloud"
  type   = "peering"
  name   = var.name
  settings = {
    remote_kubeconfig_path = var.remote_kubeconfig_path
    context                = var.context
    networking             = var.networking
    timeout                = var.timeout
  }
}

output "status" {
  value      = "ready"
  depends_on = [module.cloud]
}
