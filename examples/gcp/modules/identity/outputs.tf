output "emails" {
  description = "Address of each service account, by the keys of roles."
  value       = { for key, account in google_service_account.this : key => account.email }
}

output "hmac_ids" {
  description = "Id of each HMAC key, by the keys of roles."
  value       = { for key, hmac in google_storage_hmac_key.this : key => hmac.access_id }
  sensitive   = true
}

output "hmac_secrets" {
  description = "Secret of each HMAC key, by the keys of roles."
  value       = { for key, hmac in google_storage_hmac_key.this : key => hmac.secret }
  sensitive   = true
}
