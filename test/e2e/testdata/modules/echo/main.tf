# Gives back its variable.

variable "text" { type = string }

resource "terraform_data" "text" {
  input = var.text
}

output "text" { value = terraform_data.text.output }
