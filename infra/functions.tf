locals {
  # The longest that Pub/Sub waits for a push.
  delivery_seconds = 600

  functions = {
    for name, function in local.wiring.functions : name => merge({ models = "none" }, function, {
      size = merge(
        function.size,
        { for key, value in try(function.with_neural, {}) : key => value if var.neural_scorer },
        { for key in keys(function.size) : key => var.sizes[name][key] if try(var.sizes[name][key], null) != null },
      )

      runs_neural = var.neural_scorer && can(function.buckets.models)
    }) if name != "neural-scorer" || var.neural_scorer
  }

  # A run sends no more batches than its scorers take at once. Pub/Sub answers 429s by slowing the whole topic.
  windows = {
    for name, variable in { scorer = "EVALWEIR_WINDOW", neural-scorer = "EVALWEIR_NEURAL_WINDOW" } :
    variable => min(32, local.functions[name].size.instances * local.functions[name].size.concurrency)
    if contains(keys(local.functions), name)
  }

  own_variables = [
    "GOOGLE_CLOUD_PROJECT", "EVALWEIR_DATABASE", "EVALWEIR_DATASETS_BUCKET", "EVALWEIR_RESULTS_BUCKET",
    "EVALWEIR_WORK_BUCKET", "EVALWEIR_READABLE_BUCKETS", "EVALWEIR_WRITABLE_BUCKETS", "EVALWEIR_SETTINGS",
    "EVALWEIR_MODELS",
  ]

  environment = {
    for name, value in merge(local.windows, var.environment, {
      GOOGLE_CLOUD_PROJECT      = var.project
      EVALWEIR_DATABASE         = google_firestore_database.this.name
      EVALWEIR_DATASETS_BUCKET  = local.bucket_names.datasets
      EVALWEIR_RESULTS_BUCKET   = local.bucket_names.results
      EVALWEIR_WORK_BUCKET      = local.bucket_names.work
      EVALWEIR_READABLE_BUCKETS = join(",", var.readable_buckets)
      EVALWEIR_WRITABLE_BUCKETS = join(",", var.writable_buckets)
      EVALWEIR_SETTINGS         = "settings.js"
      # Unset, it makes the splitter refuse a run that needs a neural model.
      EVALWEIR_MODELS = var.neural_scorer ? "gs://${local.bucket_names.models}" : ""
    }) : name => value if value != ""
  }

  # Any other secret is the settings module's, which every function loads.
  model_keys = [for name in keys(var.secrets) : name if can(regex("^((GEMINI|GOOGLE|OPENAI)_API_KEY|EVALWEIR_HTTP_KEY_)", name))]
  secrets = {
    for name, function in local.functions : name => {
      for variable, secret in var.secrets : variable => secret
      if function.models == "calls" || !contains(local.model_keys, variable)
    }
  }
}

resource "google_cloudfunctions2_function" "this" {
  for_each = local.functions

  project  = local.project
  location = var.region
  name     = "evalweir-${each.key}"

  build_config {
    runtime           = "nodejs26"
    entry_point       = each.value.entry_point
    service_account   = google_service_account.build.id
    docker_repository = google_artifact_registry_repository.images.id

    environment_variables = { GOOGLE_NODE_RUN_SCRIPTS = each.value.runs_neural ? "add-neural-runtime" : "" }

    source {
      storage_source {
        bucket = google_storage_bucket_object.artifact.bucket
        object = google_storage_bucket_object.artifact.name
      }
    }
  }

  service_config {
    service_account_email            = google_service_account.function[each.key].email
    timeout_seconds                  = local.delivery_seconds
    available_memory                 = each.value.size.memory
    available_cpu                    = each.value.size.cpu
    max_instance_request_concurrency = each.value.size.concurrency
    max_instance_count               = each.value.size.instances
    min_instance_count               = 0
    # Pub/Sub counts as internal. Every function asks for IAM as well.
    ingress_settings = each.key == "api" ? "ALLOW_ALL" : "ALLOW_INTERNAL_ONLY"

    environment_variables = merge(
      # The buildpack sizes the heap to the whole instance, and Node lets that override a worker's own
      # limit. A row that exhausts memory would then kill the instance, where it should fail alone.
      each.value.entry_point == "scorer" ? { NODE_OPTIONS = "--max-old-space-size=512" } : {},
      local.environment,
      # To refuse a run up front, it is enough to know which keys there are.
      each.value.models == "checks" ? { for name in local.model_keys : name => "held-by-the-scorer" } : {},
    )

    dynamic "secret_environment_variables" {
      for_each = local.secrets[each.key]

      content {
        key        = secret_environment_variables.key
        project_id = data.google_project.this.number
        secret     = secret_environment_variables.value
        version    = "latest"
      }
    }
  }

  # Waiting for the indexes also gives the new grants the minutes that they need to spread.
  depends_on = [
    google_firestore_index.this,
    google_project_iam_member.build_logs,
    google_project_iam_member.build_sources,
    google_artifact_registry_repository_iam_member.build,
    google_project_iam_member.database,
    google_storage_bucket_iam_member.function,
    google_pubsub_topic_iam_member.function,
    google_secret_manager_secret_iam_member.function,
  ]
}
