# Holds data in a zone, and cannot be moved to another.

variable "zone" { type = string }

resource "terraform_data" "disk" {
  triggers_replace = var.zone
}

output "id" { value = terraform_data.disk.id }

output "key" {
  value     = "pLaNtEd7f3a9c-${terraform_data.disk.id}"
  sensitive = true
}
