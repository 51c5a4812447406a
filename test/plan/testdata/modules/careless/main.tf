# It takes a secret without marking it.
variable "token" { type = string }

variable "fail" {
  type    = bool
  default = false
}

resource "terraform_data" "digest" {
  input = "digest-${sha256(var.token)}"

  lifecycle {
    precondition {
      condition     = !var.fail
      error_message = "Bad token ${var.token}, or ${base64encode(var.token)}."
    }
  }
}
