terraform {
  required_version = ">= 1.5"

  required_providers {
    liqo = {
      source  = "liqotech/liqo"
      version = "0.1.0"
    }
  }
}

# The provider runs liqoctl, which reaches the local cluster as the runner's
# ServiceAccount. Put liqoctl in the runner image: the provider otherwise
# downloads it, unverified, on every create and destroy.
provider "liqo" {}
