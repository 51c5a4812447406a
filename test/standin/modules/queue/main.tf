# A stand-in for the built-in queue module: the same interface, and no provider.

variable "name" { type = string }

variable "region" { type = string }

variable "tags" {
  type    = map(string)
  default = {}
}

variable "visibility_timeout_seconds" {
  type    = number
  default = 30
}

variable "max_receive_count" {
  type    = number
  default = 5
}

module "cloud" {
  source = "../cloud"
  type   = "queue"
  name   = var.name
  settings = {
    region                     = var.region
    tags                       = var.tags
    visibility_timeout_seconds = var.visibility_timeout_seconds
    max_receive_count          = var.max_receive_count
  }
}

output "name" { value = module.cloud.name }

output "arn" { value = "arn:aws:sqs:${var.region}:123456789012:${module.cloud.name}" }

output "url" { value = "https://sqs.${var.region}.example.invalid/123456789012/${module.cloud.name}" }

output "dead_letter_url" { value = "https://sqs.${var.region}.example.invalid/123456789012/${module.cloud.name}-dead" }
