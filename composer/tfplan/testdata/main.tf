# plan.json is from OpenTofu 1.11: this module applied with v2=false and the old-* values, then planned with
# v2=true and the new-* ones. The parts that the package does not read are left out.

variable "token" {
  type      = string
  sensitive = true
}
variable "password" { type = string }
variable "v2" { type = bool }

resource "terraform_data" "db" {
  input = { size = var.v2 ? "large" : "small", tags = var.v2 ? { team = "shop" } : {}, ports = var.v2 ? [5432, 6432] : [5432] }
}
resource "terraform_data" "token" {
  input = { raw = var.token, derived = upper(var.token) }
}
resource "terraform_data" "login" {
  input = { url = "postgres://app:${var.password}@db", derived = strrev(var.password) }
}
resource "terraform_data" "disk" {
  triggers_replace = var.v2 ? "zone-b" : "zone-a"
}
resource "terraform_data" "old" { count = var.v2 ? 0 : 1 }
resource "terraform_data" "new" {
  count = var.v2 ? 1 : 0
  input = "hello"
}
resource "terraform_data" "same" {}
output "size" { value = terraform_data.db.input.size }
