variable "cidr" { type = string }

variable "label" {
  type    = string
  default = "first"
}

resource "terraform_data" "vpc" { triggers_replace = var.cidr }
resource "terraform_data" "label" { input = var.label }

output "subnets" { value = ["${terraform_data.vpc.id}-a", "${terraform_data.vpc.id}-b"] }
output "label" { value = var.label }

output "token" {
  value     = "planted-${var.label}"
  sensitive = true
}
