# Google service accounts for Workload Identity, each of which one ServiceAccount alone may act as.

locals {
  # A grant is keyed by what it is, and never by its place in a list. Two addresses for one
  # binding would be unsafe: to destroy either of them takes it away.
  grants = { for g in distinct(flatten([
    for key, workload in var.roles : [for s in workload.statements : [for resource in s.resources : {
      workload = key
      role     = s.role
      resource = resource
    }]]
  ])) : "${g.workload} ${g.role} ${g.resource}" => g }

  buckets       = { for key, g in local.grants : key => g if startswith(g.resource, "//storage.googleapis.com/") }
  pubsub        = { for key, g in local.grants : key => g if startswith(g.resource, "//pubsub.googleapis.com/") }
  topics        = { for key, g in local.pubsub : key => g if split("/", g.resource)[5] == "topics" }
  subscriptions = { for key, g in local.pubsub : key => g if split("/", g.resource)[5] == "subscriptions" }
}

resource "google_service_account" "this" {
  for_each = var.roles

  # IAM allows 30 characters. The hash covers what the cut leaves out.
  account_id  = "${trimsuffix(substr(var.name, 0, 17), "-")}-${substr(sha256("${var.name}/${each.key}"), 0, 12)}"
  description = "For the ServiceAccount ${var.namespace}/${each.value.service_account}"
}

resource "google_service_account_iam_member" "workload_identity" {
  for_each = var.roles

  service_account_id = google_service_account.this[each.key].name
  role               = "roles/iam.workloadIdentityUser"
  member             = "serviceAccount:${var.workload_pool}[${var.namespace}/${each.value.service_account}]"
}

resource "google_storage_bucket_iam_member" "this" {
  for_each = local.buckets

  bucket = basename(each.value.resource)
  role   = each.value.role
  member = google_service_account.this[each.value.workload].member
}

resource "google_pubsub_topic_iam_member" "this" {
  for_each = local.topics

  project = split("/", each.value.resource)[4]
  topic   = basename(each.value.resource)
  role    = each.value.role
  member  = google_service_account.this[each.value.workload].member
}

resource "google_pubsub_subscription_iam_member" "this" {
  for_each = local.subscriptions

  project      = split("/", each.value.resource)[4]
  subscription = basename(each.value.resource)
  role         = each.value.role
  member       = google_service_account.this[each.value.workload].member
}

# For S3 clients. A key can do in Cloud Storage what its account can, and nothing elsewhere.
resource "google_storage_hmac_key" "this" {
  for_each = toset([for g in local.buckets : g.workload if var.hmac_keys])

  service_account_email = google_service_account.this[each.key].email

  lifecycle {
    # An account that is made again has the same address, and none of its keys.
    replace_triggered_by = [google_service_account.this[each.key].unique_id]
  }
}
