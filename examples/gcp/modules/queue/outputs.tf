output "name" {
  description = "Short name of both the topic and the subscription."
  value       = google_pubsub_topic.this.name
}

output "topic" {
  description = "Full name of the topic."
  value       = google_pubsub_topic.this.id
}

output "subscription" {
  description = "Full name of the subscription."
  value       = google_pubsub_subscription.this.id
}

output "dead_letter_subscription" {
  description = "Full name of the subscription that holds the dead letters."
  value       = google_pubsub_subscription.dead_letter.id
}
