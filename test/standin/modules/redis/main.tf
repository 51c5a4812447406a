# A stand-in for the built-in redis module: the same interface, and no provider.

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

variable "allowed_cidrs" {
  type    = list(string)
  default = []
}

module "cloud" {
  source = "../cloud"
  type   = "redis"
  name   = var.name
  settings = {
    region        = var.region
    tags          = var.tags
    size          = var.size
    subnet_ids    = var.subnet_ids
    allowed_cidrs = var.allowed_cidrs
  }
}

output "host" { value = "${module.cloud.name}.cache.example.invalid" }

output "port" { value = 6379 }

# It starts with standin.PasswordMarker.
output "password" {
  value     = "pLaNtEd7f3a9c${substr(sha256("${module.cloud.name} ${module.cloud.rotation}"), 0, 12)}"
  sensitive = true
}
