# Takes a list and a sensitive value, and gives back enough to tell that both arrived.

variable "subnet_ids" { type = list(string) }

variable "password" {
  type      = string
  sensitive = true
}

resource "terraform_data" "login" {
  triggers_replace = var.password
}

output "subnets" { value = length(var.subnet_ids) }

output "login" {
  value     = "app:${var.password}"
  sensitive = true
}
