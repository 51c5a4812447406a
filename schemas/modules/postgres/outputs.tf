output "host" {
  description = "Host name of the instance."
  value       = aws_db_instance.this.address
}

output "port" {
  description = "Port of the instance."
  value       = aws_db_instance.this.port
}

output "database" {
  description = "Name of the database."
  value       = aws_db_instance.this.db_name
}

output "username" {
  description = "User that owns the database."
  value       = aws_db_instance.this.username
}

output "password" {
  description = "Password of that user."
  value       = aws_db_instance.this.password
  sensitive   = true
}
