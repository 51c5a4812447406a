terraform {
  required_version = ">= 1.5"

  required_providers {
    liqo = {
      source  = "liqotech/liqo"
      version = "0.1.0"
    }
  }
}

provider "liqo" {
  # The provider needs this attribute even when it is to use the in-cluster
  # configuration, which it does when the path is null.
  kubernetes = {
    config_path = var.kubeconfig_path
  }
}
