# A stand-in for the built-in postgres module: the same interface, and no provider.

variable "name" { type = string }

variable "region" { type = string }

variable "tags" {
  type    = map(string)
  default = {}
}

variable "size" {
  type    = string
  default = "small"
}

variable "subnet_ids" {
  type    = list(string)
  default = null
}

variable "engine_version" {
  type    = string
  default = "17"
}

variable "storage_gib" {
  type    = number
  default = 20
}

variable "multi_az" {
  type    = bool
  default = false
}

variable "allowed_cidrs" {
  type    = list(string)
  default = []
}

variable "deletion_protection" {
  type    = bool
  default = false
}

module "cloud" {
  source = "../cloud"
  type   = "postgres"
  name   = var.name
  settings = {
    region         = var.region
    tags           = var.tags
    size           = var.size
    subnet_ids     = var.subnet_ids
    engine_version = var.engine_version
    storage_gib    = var.storage_gib
    multi_az       = var.multi_az
    allowed_cidrs  = var.allowed_cidrs
  }
}

output "host" { value = "${module.cloud.name}.db.example.invalid" }

output "port" { value = 5432 }

output "database" { value = "app" }

output "username" { value = "app" }

# It starts with standin.PasswordMarker, and needs escaping in every part of a URL.
output "password" {
  value     = "pLaNtEd7f3a9c p@ss/w:rd?#%&+=${substr(sha256("${module.cloud.name} ${module.cloud.rotation}"), 0, 12)}"
  sensitive = true
}
