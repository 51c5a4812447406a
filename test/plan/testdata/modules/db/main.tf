variable "subnets" {
  type = list(string)

  # A made-up value would not pass.
  validation {
    condition     = length(var.subnets) == 2
    error_message = "Two subnets, please."
  }
}

variable "token" {
  type      = string
  sensitive = true
}

resource "terraform_data" "db" { triggers_replace = var.subnets }

# Its output attribute is a copy of the input that has lost the mark.
resource "terraform_data" "login" { input = var.token }
