variable "project" {
  description = "The id of the Google Cloud project. It holds one deployment."
  type        = string

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{4,28}[a-z0-9]$", var.project))
    error_message = "Give the project's id, not its name or number."
  }
}

variable "artifact" {
  description = "The zip file that scripts/build-artifact.ts made."
  type        = string
}

variable "region" {
  description = "Where the functions run and all data is kept. It cannot be changed later."
  type        = string
  default     = "us-central1"
}

variable "users" {
  description = "IAM members who upload datasets, read all results, and use the command line and the API."
  type        = set(string)
  default     = []

  validation {
    condition     = alltrue([for member in var.users : strcontains(member, ":")])
    error_message = "Write each as user:EMAIL, group:EMAIL or serviceAccount:EMAIL. A deployment is never public."
  }
}

variable "publishers" {
  description = "IAM members who publish requests and events, and can read nothing."
  type        = set(string)
  default     = []

  validation {
    condition     = alltrue([for member in var.publishers : strcontains(member, ":")])
    error_message = "Write each as user:EMAIL, group:EMAIL or serviceAccount:EMAIL. A deployment is never public."
  }
}

variable "alert_emails" {
  description = "Who is told of dead letters, failed runs and monitors' alerts."
  type        = set(string)
  default     = []
}

variable "notification_channels" {
  description = "More Cloud Monitoring channels for the same, as projects/PROJECT/notificationChannels/ID."
  type        = list(string)
  default     = []
}

variable "environment" {
  description = "Settings for every function, such as EVALWEIR_MAX_BUDGET_USD or OPENAI_BASE_URL."
  type        = map(string)
  default     = {}

  validation {
    condition     = length(setintersection(keys(var.environment), local.own_variables)) == 0
    error_message = "The deployment sets these itself: ${join(", ", local.own_variables)}."
  }

  validation {
    condition     = !anytrue([for name in keys(var.environment) : can(regex("API_KEY|HTTP_KEY|SPAN_KEY|OTLP_HEADERS", name))])
    error_message = "A key here would be readable in the state and the console. Name it in `secrets`."
  }
}

variable "secrets" {
  description = "By environment variable, the id of a secret in the project's Secret Manager."
  type        = map(string)
  default     = {}

  validation {
    condition     = length(setintersection(keys(var.secrets), concat(local.own_variables, keys(var.environment)))) == 0
    error_message = "A secret cannot have the name of a variable in `environment`, or of one that the deployment sets."
  }
}

variable "readable_buckets" {
  description = "More buckets from which a request may take its dataset."
  type        = set(string)
  default     = []
}

variable "writable_buckets" {
  description = "More buckets to which a Vertex AI operation may write its output."
  type        = set(string)
  default     = []
}

variable "neural_scorer" {
  description = "Adds a scorer with the memory for COMET, MetricX and local embeddings, and a bucket for their models."
  type        = bool
  default     = false
}

variable "sizes" {
  description = "Changes to the functions' sizes in wiring.yaml, such as { scorer = { instances = 100 } }."
  type = map(object({
    memory      = optional(string)
    cpu         = optional(number)
    concurrency = optional(number)
    instances   = optional(number)
  }))
  default = {}

  validation {
    condition     = length(setsubtract(keys(var.sizes), keys(local.wiring.functions))) == 0
    error_message = "The functions are ${join(", ", keys(local.wiring.functions))}."
  }
}
