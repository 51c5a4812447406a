# terraform_data takes the place of a provider's resources, so this runs anywhere.

variable "kubernetes_version" {
  type    = string
  default = "1.34"
}

variable "nodes" { type = number }

resource "terraform_data" "control_plane" {
  input = var.kubernetes_version
}

resource "terraform_data" "node_group" {
  input = var.nodes
}
