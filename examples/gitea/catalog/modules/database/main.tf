# A database, and a role that owns it, on a PostgreSQL server that exists.

terraform {
  required_providers {
    postgresql = { source = "cyrilgdn/postgresql", version = "1.26.0" }
    random     = { source = "hashicorp/random", version = "3.9.0" }
  }
}

variable "name" {
  description = "Name of the database and of the role."
  type        = string
}

variable "host" {
  description = "Host name of the server."
  type        = string
}

variable "password_version" {
  description = "A change gives the role a new password."
  type        = number
}

# The runner's environment has the credentials, as PGUSER and PGPASSWORD.
provider "postgresql" {
  host    = var.host
  sslmode = "require"
}

resource "random_password" "this" {
  length  = 32
  special = false
  keepers = { version = var.password_version }
}

resource "postgresql_role" "this" {
  name     = var.name
  login    = true
  password = random_password.this.result
}

resource "postgresql_database" "this" {
  name  = var.name
  owner = postgresql_role.this.name
}

# PostgreSQL lets every role connect to a new database, and the server has other tenants.
resource "postgresql_grant" "nobody_else" {
  database    = postgresql_database.this.name
  role        = "public"
  object_type = "database"
  privileges  = []
}

output "host" { value = var.host }
output "database" { value = postgresql_database.this.name }
output "username" { value = postgresql_role.this.name }

output "password" {
  value     = postgresql_role.this.password
  sensitive = true
}
