output "host" {
  description = "Private address of the instance."
  value       = google_sql_database_instance.this.private_ip_address
}

output "port" {
  description = "Port of the instance."
  value       = 5432
}

output "database" {
  description = "Name of the database."
  value       = google_sql_database.this.name
}

output "username" {
  description = "User that may do anything in the database."
  value       = google_sql_user.this.name
}

output "password" {
  description = "Password of that user."
  value       = google_sql_user.this.password
  sensitive   = true
}
