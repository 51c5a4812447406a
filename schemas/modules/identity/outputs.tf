output "role_arns" {
  description = "ARN of each role, by the keys of roles."
  value       = { for key, role in aws_iam_role.this : key => role.arn }
}
