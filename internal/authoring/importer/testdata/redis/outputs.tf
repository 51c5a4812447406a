output "cluster_name" {
  description = "Name of the cluster."
  value       = var.name
}

output "token" {
  value     = var.auth_token
  sensitive = true
}
