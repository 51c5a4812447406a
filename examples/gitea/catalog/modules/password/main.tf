# A random text of 43 letters and digits. That is 256 bits, and also 32 bytes in base64.

terraform {
  required_providers {
    random = { source = "hashicorp/random", version = "3.9.0" }
  }
}

variable "password_version" {
  description = "A change gives a new text."
  type        = number
}

resource "random_password" "this" {
  length  = 43
  special = false
  keepers = { version = var.password_version }
}

output "value" {
  value     = random_password.this.result
  sensitive = true
}
