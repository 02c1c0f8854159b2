/** What `infra/` needs of a project. The package does not hold that folder, so a test keeps the two alike. */

export const APIS = [
  "aiplatform",
  "artifactregistry",
  "cloudbuild",
  "cloudfunctions",
  "cloudresourcemanager",
  "cloudscheduler",
  "firestore",
  "iam",
  "logging",
  "monitoring",
  "pubsub",
  "run",
  "secretmanager",
  "serviceusage",
  "storage",
].map((name) => `${name}.googleapis.com`);

export const ENABLE_APIS = "serviceusage.services.enable";

/** The roles of whoever deploys, each with the permissions that stand for it. */
export const ROLES: Record<string, string[]> = {
  "roles/artifactregistry.admin": [
    "artifactregistry.repositories.create",
    "artifactregistry.repositories.setIamPolicy",
  ],
  "roles/cloudfunctions.admin": ["cloudfunctions.functions.create"],
  "roles/cloudscheduler.admin": ["cloudscheduler.jobs.create"],
  "roles/datastore.owner": ["datastore.databases.create"],
  "roles/iam.serviceAccountAdmin": ["iam.serviceAccounts.create", "iam.serviceAccounts.setIamPolicy"],
  "roles/iam.serviceAccountUser": ["iam.serviceAccounts.actAs"],
  // An alert policy on log entries comes with one of these rules.
  "roles/logging.configWriter": ["logging.notificationRules.create"],
  "roles/monitoring.editor": ["monitoring.alertPolicies.create"],
  "roles/pubsub.admin": ["pubsub.topics.create", "pubsub.topics.setIamPolicy"],
  "roles/resourcemanager.projectIamAdmin": ["resourcemanager.projects.setIamPolicy"],
  "roles/run.admin": ["run.services.setIamPolicy"],
  "roles/serviceusage.serviceUsageAdmin": [ENABLE_APIS],
  "roles/storage.admin": ["storage.buckets.create"],
};

/** The most that the default sizes use, with or without a neural scorer. `scale` is Google's units in one of ours. */
export const QUOTAS = [
  {
    subject: "CPU quota",
    metric: "run.googleapis.com/cpu_allocation",
    needed: 20,
    unit: "CPUs",
    scale: 1000,
  },
  {
    subject: "memory quota",
    metric: "run.googleapis.com/mem_allocation",
    needed: 40,
    unit: "GiB",
    scale: 2 ** 30,
  },
] as const;
