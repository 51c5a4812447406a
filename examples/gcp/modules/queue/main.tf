# A Pub/Sub topic with one subscription, which together act as a queue, and another pair for dead letters.

locals {
  # Pub/Sub refuses a name that starts with "goog".
  id = startswith(var.name, "goog") ? "q-${var.name}" : var.name

  # No name has a double hyphen, so this cannot be another instance's.
  dead_letter_id = "${local.id}--dead-letter"

  deletion_policy = var.deletion_protection ? "PREVENT" : "DELETE"

  service_agent = "serviceAccount:service-${var.project_number}@gcp-sa-pubsub.iam.gserviceaccount.com"
}

resource "google_pubsub_topic" "this" {
  name            = local.id
  deletion_policy = local.deletion_policy

  message_storage_policy {
    allowed_persistence_regions = [var.region]
  }
}

resource "google_pubsub_subscription" "this" {
  name                 = local.id
  topic                = google_pubsub_topic.this.id
  ack_deadline_seconds = var.visibility_timeout_seconds
  deletion_policy      = local.deletion_policy

  dead_letter_policy {
    dead_letter_topic     = google_pubsub_topic.dead_letter.id
    max_delivery_attempts = var.max_receive_count
  }

  # By default Pub/Sub deletes a subscription that has been idle for 31 days.
  expiration_policy {
    ttl = ""
  }

  # A topic drops what it gets while it has no subscription.
  depends_on = [google_pubsub_subscription.dead_letter]
}

resource "google_pubsub_topic" "dead_letter" {
  name            = local.dead_letter_id
  deletion_policy = local.deletion_policy

  message_storage_policy {
    allowed_persistence_regions = [var.region]
  }
}

resource "google_pubsub_subscription" "dead_letter" {
  name                       = local.dead_letter_id
  topic                      = google_pubsub_topic.dead_letter.id
  message_retention_duration = "${14 * 24 * 60 * 60}s"
  deletion_policy            = local.deletion_policy

  expiration_policy {
    ttl = ""
  }
}

# Pub/Sub moves dead letters as its own service agent, and without these two it silently moves none.
resource "google_pubsub_topic_iam_member" "dead_letter" {
  topic  = google_pubsub_topic.dead_letter.id
  role   = "roles/pubsub.publisher"
  member = local.service_agent
}

resource "google_pubsub_subscription_iam_member" "dead_letter" {
  subscription = google_pubsub_subscription.this.id
  role         = "roles/pubsub.subscriber"
  member       = local.service_agent
}
