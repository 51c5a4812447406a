output "host" {
  description = "Private address of the server."
  value       = google_redis_instance.this.host
}

output "port" {
  description = "Port of the server."
  value       = google_redis_instance.this.port
}

output "password" {
  description = "Password of the default user."
  value       = google_redis_instance.this.auth_string
  sensitive   = true
}

output "ca_cert" {
  description = "The authorities that sign the server's certificate, as PEM."
  value       = join("\n", google_redis_instance.this.server_ca_certs[*].cert)
}
