# Who may do what: each function as wiring.yaml says, and the people and programs of the variables.

locals {
  storage_roles = { read = "roles/storage.objectViewer", write = "roles/storage.objectUser" }

  buckets_called = merge(
    { for role, name in local.bucket_names : role => [name] },
    { readable = var.readable_buckets, writable = var.writable_buckets },
  )

  bucket_grants = distinct(flatten([
    for name, function in local.functions : [
      for role, access in function.buckets : [
        for bucket in try(local.buckets_called[role], []) : { function = name, bucket = bucket, access = access }
      ]
    ]
  ]))

  topic_grants = flatten([
    for name, function in local.functions : [for topic in function.publishes : { function = name, topic = topic }]
  ])

  secret_grants = distinct(flatten([
    for name, secrets in local.secrets : [for secret in secrets : { function = name, secret = secret }]
  ]))

  uses_vertex_ai = length(setintersection(local.model_keys, ["GEMINI_API_KEY", "GOOGLE_API_KEY"])) == 0

  # `delete` removes a run's objects from the results and work buckets.
  user_buckets = { datasets = "write", results = "write", work = "write", models = "write" }
  entry_topics = ["evalweir-requests", "evalweir-events"]
}

resource "google_service_account" "function" {
  for_each = toset(keys(local.functions))

  project      = local.project
  account_id   = "evalweir-${each.key}"
  display_name = "evalweir: ${each.key}"
}

resource "google_project_iam_member" "database" {
  for_each = merge(
    { for name, account in google_service_account.function : name => account.member },
    { for member in var.users : member => member },
  )

  project = var.project
  role    = "roles/datastore.user"
  member  = each.value

  condition {
    title      = "evalweir-database"
    expression = "resource.name == \"projects/${var.project}/databases/${google_firestore_database.this.name}\""
  }
}

resource "google_storage_bucket_iam_member" "function" {
  for_each = { for grant in local.bucket_grants : "${grant.function} ${grant.access} ${grant.bucket}" => grant }

  bucket = each.value.bucket
  role   = local.storage_roles[each.value.access]
  member = google_service_account.function[each.value.function].member

  depends_on = [google_storage_bucket.this]
}

resource "google_pubsub_topic_iam_member" "function" {
  for_each = { for grant in local.topic_grants : "${grant.function} ${grant.topic}" => grant }

  topic  = google_pubsub_topic.this[each.value.topic].id
  role   = "roles/pubsub.publisher"
  member = google_service_account.function[each.value.function].member
}

resource "google_secret_manager_secret_iam_member" "function" {
  for_each = { for grant in local.secret_grants : "${grant.function} ${grant.secret}" => grant }

  project   = local.project
  secret_id = each.value.secret
  role      = "roles/secretmanager.secretAccessor"
  member    = google_service_account.function[each.value.function].member
}

resource "google_project_iam_member" "vertex_ai" {
  for_each = toset([for name, function in local.functions : name if function.models == "calls" && local.uses_vertex_ai])

  project = var.project
  role    = "roles/aiplatform.user"
  member  = google_service_account.function[each.key].member
}

resource "google_storage_bucket_iam_member" "user" {
  for_each = {
    for pair in setproduct(var.users, setintersection(keys(local.user_buckets), local.bucket_roles)) :
    join(" ", pair) => pair
  }

  member = each.value[0]
  bucket = google_storage_bucket.this[each.value[1]].name
  role   = local.storage_roles[local.user_buckets[each.value[1]]]
}

resource "google_pubsub_topic_iam_member" "sender" {
  for_each = {
    for pair in setunion(
      setproduct(setunion(var.users, var.publishers), local.entry_topics),
      setproduct(var.users, ["evalweir-wakes"]),
    ) : join(" ", pair) => pair
  }

  member = each.value[0]
  topic  = google_pubsub_topic.this[each.value[1]].id
  role   = "roles/pubsub.publisher"
}

resource "google_cloud_run_v2_service_iam_member" "user" {
  for_each = var.users

  project  = var.project
  location = var.region
  name     = google_cloudfunctions2_function.this["api"].name
  role     = "roles/run.invoker"
  member   = each.key
}

# `gcloud run services proxy`, which opens the pages, first looks the service up.
resource "google_cloud_run_v2_service_iam_member" "viewer" {
  for_each = var.users

  project  = var.project
  location = var.region
  name     = google_cloudfunctions2_function.this["api"].name
  role     = "roles/run.viewer"
  member   = each.key
}
