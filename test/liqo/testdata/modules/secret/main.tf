# Keeps a sensitive text in its state, and gives it back.

variable "text" {
  type      = string
  sensitive = true
}

resource "terraform_data" "text" {
  input = var.text
}

output "text" {
  value     = terraform_data.text.output
  sensitive = true
}
