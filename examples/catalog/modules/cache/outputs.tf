output "host" {
  description = "The primary's host name."
  value       = aws_elasticache_replication_group.this.primary_endpoint_address
}

output "auth_token" {
  description = "The password that clients send."
  value       = random_password.token.result
  sensitive   = true
}
