# A stand-in for the built-in bucket module: the same interface, and no provider.

variable "name" { type = string }

variable "region" { type = string }

variable "tags" {
  type    = map(string)
  default = {}
}

variable "versioning" {
  type    = bool
  default = false
}

variable "deletion_protection" {
  type    = bool
  default = false
}

module "cloud" {
  source = "../cloud"
  type   = "bucket"
  name   = var.name
  settings = {
    region     = var.region
    tags       = var.tags
    versioning = var.versioning
  }
}

output "name" { value = module.cloud.name }

output "arn" { value = "arn:aws:s3:::${module.cloud.name}" }

output "region" { value = module.cloud.settings.region }
