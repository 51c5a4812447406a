# A resource that can be deleted by hand. Only a real provider can find that out.

terraform {
  required_providers {
    local = { source = "registry.terraform.io/hashicorp/local" }
  }
}

variable "path" { type = string }

resource "local_file" "data" {
  filename = pathexpand(var.path)
  content  = "empty"
}

output "id" { value = local_file.data.id }
