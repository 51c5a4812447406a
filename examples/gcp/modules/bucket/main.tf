# A private Cloud Storage bucket. Google encrypts every object.

locals {
  # Cloud Storage refuses a name that starts with "goog", or holds "google" or a near miss of it.
  id = replace(var.name, "/g[o0]{2}g/", "g-g")
}

resource "google_storage_bucket" "this" {
  name     = local.id
  location = upper(var.region)

  uniform_bucket_level_access = true
  public_access_prevention    = "enforced"

  versioning {
    enabled = var.versioning
  }

  deletion_policy = var.deletion_protection ? "PREVENT" : "DELETE"

  # A destroy that is allowed must end, and one remaining object would block it for good.
  force_destroy = !var.deletion_protection
}
