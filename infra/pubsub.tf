locals {
  # Without a neural scorer the ordinary one takes its batches, and refuses them, so that none waits in vain.
  subscriptions = {
    for name, topic in local.wiring.topics : name => merge(topic, {
      handled_by = contains(keys(local.functions), topic.handled_by) ? topic.handled_by : "scorer"
    }) if can(topic.handled_by)
  }

  # A new project lacks this account until scripts/deploy.sh asks for it. Only the beta provider could.
  pubsub_agent = "serviceAccount:service-${data.google_project.this.number}@gcp-sa-pubsub.iam.gserviceaccount.com"
}

data "google_project" "this" {
  project_id = var.project
}

resource "google_pubsub_topic" "this" {
  for_each = toset(keys(local.wiring.topics))

  project = local.project
  name    = each.key

  # Messages hold rows.
  message_storage_policy {
    allowed_persistence_regions = [var.region]
  }
}

resource "google_pubsub_subscription" "this" {
  for_each = local.subscriptions

  project                    = var.project
  name                       = each.key
  topic                      = google_pubsub_topic.this[each.key].id
  ack_deadline_seconds       = local.delivery_seconds
  message_retention_duration = try(each.value.retention, "604800s")

  push_config {
    push_endpoint = "${google_cloudfunctions2_function.this[each.value.handled_by].service_config[0].uri}/${each.key}"

    oidc_token {
      service_account_email = google_service_account.push.email
      audience              = google_cloudfunctions2_function.this[each.value.handled_by].service_config[0].uri
    }
  }

  retry_policy {
    minimum_backoff = "5s"
    maximum_backoff = try(each.value.max_backoff, "60s")
  }

  dynamic "dead_letter_policy" {
    for_each = try([each.value.attempts], [])

    content {
      dead_letter_topic     = google_pubsub_topic.this["evalweir-dead-letters"].id
      max_delivery_attempts = dead_letter_policy.value
    }
  }

  # By default a subscription is deleted after 31 idle days.
  expiration_policy {
    ttl = ""
  }

  depends_on = [google_cloud_run_v2_service_iam_member.push, google_service_account_iam_member.push_tokens]
}

resource "google_service_account" "push" {
  project      = local.project
  account_id   = "evalweir-push"
  display_name = "evalweir: Pub/Sub's pushes"
}

resource "google_cloud_run_v2_service_iam_member" "push" {
  for_each = toset([for subscription in local.subscriptions : subscription.handled_by])

  project  = var.project
  location = var.region
  name     = google_cloudfunctions2_function.this[each.key].name
  role     = "roles/run.invoker"
  member   = google_service_account.push.member
}

# Projects from before April 2021 lack this grant.
resource "google_service_account_iam_member" "push_tokens" {
  service_account_id = google_service_account.push.name
  role               = "roles/iam.serviceAccountTokenCreator"
  member             = local.pubsub_agent

  depends_on = [google_pubsub_topic.this]
}

resource "google_pubsub_topic_iam_member" "dead_letters" {
  topic  = google_pubsub_topic.this["evalweir-dead-letters"].id
  role   = "roles/pubsub.publisher"
  member = local.pubsub_agent
}

resource "google_pubsub_subscription_iam_member" "dead_letters" {
  for_each = toset([for name, subscription in local.subscriptions : name if can(subscription.attempts)])

  project      = var.project
  subscription = google_pubsub_subscription.this[each.key].name
  role         = "roles/pubsub.subscriber"
  member       = local.pubsub_agent
}

resource "google_cloud_scheduler_job" "sweep" {
  project  = local.project
  region   = var.region
  name     = "evalweir-sweep"
  schedule = "* * * * *"

  pubsub_target {
    topic_name = google_pubsub_topic.this["evalweir-sweeps"].id
    data       = base64encode("{}")
  }
}
