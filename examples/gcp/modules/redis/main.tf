# A private Redis server on Memorystore, with a password and hourly snapshots.

locals {
  memory_gib = {
    small  = 1
    medium = 3
    large  = 13
  }

  # Memorystore takes 40 characters.
  id = length(var.name) <= 40 ? var.name : "${trimsuffix(substr(var.name, 0, 31), "-")}-${substr(sha256(var.name), 0, 8)}"
}

resource "google_redis_instance" "this" {
  name           = local.id
  tier           = "BASIC"
  redis_version  = "REDIS_7_2"
  memory_size_gb = local.memory_gib[var.size]

  authorized_network = var.network
  connect_mode       = "PRIVATE_SERVICE_ACCESS"

  auth_enabled            = true
  transit_encryption_mode = var.tls ? "SERVER_AUTHENTICATION" : "DISABLED"

  persistence_config {
    persistence_mode    = "RDB"
    rdb_snapshot_period = "ONE_HOUR"
  }

  deletion_protection = var.deletion_protection

  lifecycle {
    # Each server keeps the version that it has been brought to, since a lower one would replace it.
    ignore_changes = [redis_version]
  }
}
