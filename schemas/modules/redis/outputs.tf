output "host" {
  description = "Host name of the primary."
  value       = aws_elasticache_replication_group.this.primary_endpoint_address
}

output "port" {
  description = "Port of the server."
  value       = local.port
}

output "password" {
  description = "Password of the default user."
  value       = random_password.this.result
  sensitive   = true
}
