# Left alone, the mock fills these with random text that the provider's own validation rejects.
mock_provider "google" {
  mock_resource "google_service_account" {
    defaults = {
      id     = "projects/acme-evals/serviceAccounts/some-one@acme-evals.iam.gserviceaccount.com"
      name   = "projects/acme-evals/serviceAccounts/some-one@acme-evals.iam.gserviceaccount.com"
      email  = "some-one@acme-evals.iam.gserviceaccount.com"
      member = "serviceAccount:some-one@acme-evals.iam.gserviceaccount.com"
    }
  }

  mock_data "google_storage_project_service_account" {
    defaults = { member = "serviceAccount:service-123@gs-project-accounts.iam.gserviceaccount.com" }
  }

  mock_data "google_project" {
    defaults = { number = "123" }
  }
}

variables {
  project  = "acme-evals"
  artifact = "wiring.yaml"
}

run "delivery" {
  command = plan

  assert {
    condition     = keys(google_pubsub_topic.this) == keys(local.wiring.topics)
    error_message = "Every topic is created."
  }

  assert {
    condition = alltrue([
      for topic, subscription in google_pubsub_subscription.this :
      subscription.push_config[0].push_endpoint == "${subscription.push_config[0].oidc_token[0].audience}/${topic}"
      && subscription.ack_deadline_seconds == 600 && subscription.expiration_policy[0].ttl == ""
    ])
    error_message = "A topic is pushed to its own path, with a token, for ten minutes, by a subscription that never expires."
  }

  assert {
    condition = alltrue([
      for topic, function in { evalweir-uploads = "splitter", evalweir-events = "ingest", evalweir-neural-batches = "scorer" } :
      google_pubsub_subscription.this[topic].push_config[0].oidc_token[0].audience == google_cloudfunctions2_function.this[function].service_config[0].uri
    ])
    error_message = "A topic goes to its function, and neural batches to the ordinary scorer while there is no other."
  }

  assert {
    condition = alltrue([
      for topics in [
        [for topic, subscription in google_pubsub_subscription.this : topic if length(subscription.dead_letter_policy) > 0],
        keys(google_pubsub_subscription_iam_member.dead_letters),
      ] : toset(topics) == toset(["evalweir-batches", "evalweir-neural-batches", "evalweir-aggregations"])
    ])
    error_message = "Only work that a run will send again may become a dead letter, and Pub/Sub may move it."
  }
}

run "functions" {
  command = plan

  assert {
    condition = alltrue([
      for name, function in google_cloudfunctions2_function.this :
      function.build_config[0].runtime == "nodejs26" && function.build_config[0].entry_point == name
      && function.service_config[0].timeout_seconds == 600 && function.service_config[0].min_instance_count == 0
      && function.service_config[0].max_instance_count > 0
    ])
    error_message = "Each function runs its own entry point on Node 26, from no instance up to a limit."
  }

  assert {
    condition = alltrue([
      for name, function in google_cloudfunctions2_function.this :
      (function.service_config[0].ingress_settings == "ALLOW_INTERNAL_ONLY") == (name != "api")
    ]) && length(google_cloud_run_v2_service_iam_member.user) == 0 && !contains(keys(google_cloud_run_v2_service_iam_member.push), "api")
    error_message = "Only the API can be reached from outside, and by default nobody is let in."
  }

  assert {
    condition = google_cloudfunctions2_function.this["splitter"].service_config[0].environment_variables == tomap({
      GOOGLE_CLOUD_PROJECT     = "acme-evals"
      EVALWEIR_DATABASE        = "evalweir"
      EVALWEIR_DATASETS_BUCKET = "acme-evals-evalweir-datasets"
      EVALWEIR_RESULTS_BUCKET  = "acme-evals-evalweir-results"
      EVALWEIR_WORK_BUCKET     = "acme-evals-evalweir-work"
      EVALWEIR_SETTINGS        = "settings.js"
      EVALWEIR_WINDOW          = "32"
    })
    error_message = "The splitter finds the deployment, and no place for neural models."
  }

  assert {
    condition     = google_cloudfunctions2_function.this["scorer"].service_config[0].environment_variables.NODE_OPTIONS == "--max-old-space-size=512"
    error_message = "A worker runs out of heap before its instance runs out of memory."
  }

  assert {
    condition     = toset(keys(google_project_iam_member.vertex_ai)) == toset(["api", "scorer"])
    error_message = "Only the functions that score may call Vertex AI."
  }
}

run "data" {
  command = plan

  assert {
    condition = alltrue([
      for bucket in google_storage_bucket.this : bucket.public_access_prevention == "enforced" && bucket.uniform_bucket_level_access
    ])
    error_message = "No bucket can be made public."
  }

  assert {
    condition = alltrue([
      for role in ["datasets", "results"] :
      google_storage_bucket.this[role].deletion_policy == "ABANDON" && !google_storage_bucket.this[role].force_destroy
      && alltrue([for rule in google_storage_bucket.this[role].lifecycle_rule : one(rule.condition).matches_prefix == tolist([".drafts/"])])
    ])
    error_message = "Neither destroy nor time deletes a dataset or a result."
  }

  assert {
    condition = alltrue([
      for role in ["results", "work"] : google_storage_bucket.this[role].soft_delete_policy[0].retention_duration_seconds == 0
    ])
    error_message = "Text that a monitor deletes is gone."
  }

  assert {
    condition     = [for rule in google_storage_bucket.this["work"].lifecycle_rule : one(rule.condition).age] == [1, 30]
    error_message = "Drafts last a day, and other work files 30."
  }

  assert {
    condition = (
      length(google_firestore_index.this) == length(local.wiring.indexes)
      && google_firestore_index.this["runs active started"].fields[1].order == "DESCENDING"
      && length(google_firestore_field.unindexed) == 2 * length(local.wiring.collections)
      && length(google_firestore_field.expiry["batches"].ttl_config) == 1
      && !contains(keys(google_firestore_field.expiry), "runs")
    )
    error_message = "Indexes, exemptions and TTL policies follow the wiring."
  }
}

run "keys_reach_only_those_who_call_models" {
  command = plan

  variables {
    secrets = { GEMINI_API_KEY = "gemini", OPENAI_API_KEY_LAB = "lab", REDACT_SALT = "salt" }
  }

  assert {
    condition = (
      toset([for grant in keys(google_secret_manager_secret_iam_member.function) : grant if !endswith(grant, " salt")])
      == toset(["api gemini", "api lab", "scorer gemini", "scorer lab"])
    )
    error_message = "Only the scorer and the API may read a model's key."
  }

  assert {
    condition = (
      google_cloudfunctions2_function.this["splitter"].service_config[0].environment_variables.OPENAI_API_KEY_LAB == "held-by-the-scorer"
      && google_cloudfunctions2_function.this["splitter"].service_config[0].secret_environment_variables[*].key == tolist(["REDACT_SALT"])
    )
    error_message = "The splitter knows that a key exists, and has the settings module's secrets."
  }

  assert {
    condition     = length(google_project_iam_member.vertex_ai) == 0
    error_message = "With a Gemini key nobody needs Vertex AI."
  }
}

run "neural_scorer" {
  command = plan

  variables {
    neural_scorer = true
    sizes         = { neural-scorer = { memory = "32Gi", cpu = 8 } }
  }

  assert {
    condition = (
      google_pubsub_subscription.this["evalweir-neural-batches"].push_config[0].oidc_token[0].audience
      == google_cloudfunctions2_function.this["neural-scorer"].service_config[0].uri
    )
    error_message = "The neural scorer takes the neural batches."
  }

  assert {
    condition = (
      [for name in ["neural-scorer", "api", "scorer"] : google_cloudfunctions2_function.this[name].service_config[0].available_memory]
      == ["32Gi", "12Gi", "2Gi"]
    )
    error_message = "Those that load a model have the memory, and the ordinary scorer stays small."
  }

  assert {
    condition = alltrue([
      for name, function in google_cloudfunctions2_function.this : alltrue([
        for has in [
          function.build_config[0].environment_variables.GOOGLE_NODE_RUN_SCRIPTS == "add-neural-runtime",
          contains(keys(google_storage_bucket_iam_member.function), "${name} read acme-evals-evalweir-models"),
        ] : has == contains(["splitter", "neural-scorer", "sweeper", "api"], name)
      ]) && function.service_config[0].environment_variables.EVALWEIR_MODELS == "gs://acme-evals-evalweir-models"
    ])
    error_message = "Those that check or load a model get the runtime and the bucket, and no others."
  }
}

run "sizes_beside_a_neural_scorer" {
  command = plan

  variables {
    neural_scorer = true
  }

  assert {
    condition = sum([
      for function in google_cloudfunctions2_function.this :
      function.service_config[0].max_instance_count * trimsuffix(function.service_config[0].available_memory, "Gi")
    ]) <= 40
    error_message = "The functions fit a new project's memory together."
  }

  assert {
    condition = [
      for name in ["EVALWEIR_WINDOW", "EVALWEIR_NEURAL_WINDOW"] :
      google_cloudfunctions2_function.this["splitter"].service_config[0].environment_variables[name]
    ] == ["16", "8"]
    error_message = "A run sends as many batches as its scorers take."
  }
}

run "a_window_of_your_own" {
  command = plan

  variables {
    environment = { EVALWEIR_WINDOW = "200" }
  }

  assert {
    condition     = google_cloudfunctions2_function.this["splitter"].service_config[0].environment_variables.EVALWEIR_WINDOW == "200"
    error_message = "`environment` overrides the window that follows from the sizes."
  }
}

run "people_and_their_buckets" {
  command = plan

  variables {
    users            = ["group:ml@example.com"]
    publishers       = ["serviceAccount:app@acme-app.iam.gserviceaccount.com"]
    readable_buckets = ["exports"]
    writable_buckets = ["reports"]
    alert_emails     = ["ml@example.com"]
  }

  assert {
    condition = (
      toset([for grant in keys(google_storage_bucket_iam_member.function) : grant if !strcontains(grant, "evalweir")])
      == toset(["splitter read exports", "api read exports", "aggregator write reports"])
      && google_cloudfunctions2_function.this["api"].service_config[0].environment_variables.EVALWEIR_READABLE_BUCKETS == "exports"
    )
    error_message = "Another bucket is both granted and allowed."
  }

  assert {
    condition = (
      toset([for grant in keys(google_pubsub_topic_iam_member.sender) : split(" ", grant)[1] if startswith(grant, "serviceAccount:")])
      == toset(["evalweir-requests", "evalweir-events"])
      && toset(keys(google_cloud_run_v2_service_iam_member.user)) == toset(var.users)
      && google_cloud_run_v2_service_iam_member.viewer["group:ml@example.com"].role == "roles/run.viewer"
      && google_storage_bucket_iam_member.user["group:ml@example.com results"].role == "roles/storage.objectUser"
    )
    error_message = "A publisher only publishes; a user calls the API and reads results."
  }

  assert {
    condition = alltrue([
      for message in ["dead letter", "run failed", "alert opened"] :
      length(google_monitoring_alert_policy.log[message].notification_channels) == 1
      && endswith(google_monitoring_alert_policy.log[message].conditions[0].condition_matched_log[0].filter, "jsonPayload.message=\"${message}\"")
    ])
    error_message = "Dead letters, failed runs and monitors' alerts reach the addresses."
  }
}

run "refusals" {
  command = plan

  variables {
    users       = ["allUsers"]
    publishers  = ["allAuthenticatedUsers"]
    environment = { OPENAI_API_KEY = "sk-1" }
    sizes       = { scorers = { instances = 5 } }
  }

  expect_failures = [var.users, var.publishers, var.environment, var.sizes]
}

run "models_cannot_be_named_without_their_scorer" {
  command = plan

  variables {
    environment = { EVALWEIR_MODELS = "gs://models" }
  }

  expect_failures = [var.environment]
}
