# A stand-in for the built-in network module: the same interface, and no provider.

variable "name" { type = string }

variable "region" { type = string }

variable "tags" {
  type    = map(string)
  default = {}
}

variable "cidr" { type = string }

variable "cluster_vpc_id" {
  type    = string
  default = null
}

module "cloud" {
  source = "../cloud"
  type   = "network"
  name   = var.name
  settings = {
    region         = var.region
    tags           = var.tags
    cidr           = var.cidr
    cluster_vpc_id = var.cluster_vpc_id
  }
}

output "vpc_id" { value = "vpc-${substr(sha256("${module.cloud.name} ${var.cidr}"), 0, 17)}" }

output "subnet_ids" { value = tolist([for zone in ["a", "b"] : "subnet-${substr(sha256("${module.cloud.name} ${var.cidr} ${zone}"), 0, 17)}"]) }
