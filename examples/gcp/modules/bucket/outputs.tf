output "name" {
  description = "Name of the bucket."
  value       = google_storage_bucket.this.name
}

output "region" {
  description = "Region of the bucket."
  value       = lower(google_storage_bucket.this.location)
}
