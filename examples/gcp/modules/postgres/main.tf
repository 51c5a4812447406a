# A private PostgreSQL instance on Cloud SQL, with backups. Google encrypts its disks.

locals {
  tiers = {
    small  = "db-custom-1-3840"
    medium = "db-custom-2-8192"
    large  = "db-custom-6-32768"
  }
}

resource "google_sql_database_instance" "this" {
  name             = var.name
  database_version = "POSTGRES_${var.engine_version}"

  # This stops Terraform, and the one in settings stops everyone else.
  deletion_protection = var.deletion_protection

  settings {
    # From version 16 on, the default edition has no custom tiers.
    edition           = "ENTERPRISE"
    tier              = local.tiers[var.size]
    availability_type = var.multi_az ? "REGIONAL" : "ZONAL"
    user_labels       = var.labels

    deletion_protection_enabled = var.deletion_protection

    # The claim says how large the disk is, as on RDS.
    disk_type       = "PD_SSD"
    disk_size       = var.storage_gib
    disk_autoresize = false

    ip_configuration {
      ipv4_enabled    = false
      private_network = var.network
      ssl_mode        = "ENCRYPTED_ONLY"
    }

    backup_configuration {
      enabled                        = true
      point_in_time_recovery_enabled = true

      backup_retention_settings {
        retained_backups = 7
      }
    }

    # A destroy that is allowed leaves a backup.
    final_backup_config {
      enabled        = true
      retention_days = 30
    }
  }
}

resource "random_password" "this" {
  length = 40

  # Letters and digits need no escaping in a URL, a shell or a config file.
  special = false
}

# These two go with the instance. To drop them first would get round its protection, leave
# the final backup empty, and fail while a client is connected or the user owns a table.
resource "google_sql_database" "this" {
  instance        = google_sql_database_instance.this.name
  name            = "app"
  deletion_policy = "ABANDON"
}

resource "google_sql_user" "this" {
  instance        = google_sql_database_instance.this.name
  name            = "app"
  password        = random_password.this.result
  deletion_policy = "ABANDON"
}
