# terraform_data takes the place of a provider's resource, so this runs anywhere.

variable "ttl" { type = number }

resource "terraform_data" "record" {
  input = { name = "shop.example.com", ttl = var.ttl }
}
