# terraform_data takes the place of a provider's resource, so this runs anywhere.

variable "memory_gib" { type = number }

resource "terraform_data" "cache" {
  input = { host = "cache.example.com", memory_gib = var.memory_gib }
}

output "host" { value = terraform_data.cache.output.host }
