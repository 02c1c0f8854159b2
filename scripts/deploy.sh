#!/usr/bin/env bash
# Takes a project with billing from empty to a first result, or updates its deployment. Safe to run again.
set -euo pipefail

usage="Usage: scripts/deploy.sh PROJECT [--config FOLDER] [--destroy] [--yes]"
fail() {
  echo "$1" >&2
  exit 2
}

# Otherwise Ctrl-C would look like a failed apply.
trap 'exit 130' INT

root="$(cd "$(dirname "$0")/.." && pwd)"
project="" config="" action=apply approved=""
while (($#)); do
  case "$1" in
    --config)
      [[ -d "${2:-}" ]] || fail "--config needs a folder that exists."
      config="$(cd "$2" && pwd)"
      shift
      ;;
    --destroy) action=destroy ;;
    --yes) approved=yes ;;
    *)
      [[ -z "$project" && "$1" != -* ]] || fail "$usage"
      project="$1"
      ;;
  esac
  shift
done
[[ "$project" =~ ^[a-z][a-z0-9-]{4,28}[a-z0-9]$ ]] || fail "$usage"
# A folder, not flags, so that an update cannot forget the redact hook or the users.
config="${config:-$root/deployments/$project}"
cd "$root"

command -v npm >/dev/null || fail "Install Node.js 26."
command -v gcloud >/dev/null || fail "Install the Google Cloud CLI."
terraform="$(command -v tofu || command -v terraform)" || fail "Install OpenTofu or Terraform, 1.9 or later."
gcloud auth application-default print-access-token >/dev/null 2>&1 ||
  fail "Sign in first: gcloud auth login --update-adc"

work="$root/.cache/deploy/$project"
mkdir -p "$work"
export TF_DATA_DIR="$work/terraform"
variables=()
region=""
if [[ -f "$config/terraform.tfvars" ]]; then
  variables+=("-var-file=$config/terraform.tfvars")
  region="$(sed -n 's/^[[:space:]]*region[[:space:]]*=[[:space:]]*"\([^"]*\)".*/\1/p' "$config/terraform.tfvars")"
fi
region="${region:-us-central1}"
variables+=("-var=project=$project" "-var=artifact=$work/artifact.zip")

settings=""
for module in "$config"/settings.{ts,mts,js,mjs,cjs}; do
  [[ -f "$module" ]] || continue
  [[ -z "$settings" ]] || fail "Keep one of $settings and $module."
  settings="$module"
done

echo "Building, with the settings module: ${settings:-none}" >&2
rm -rf dist
npm ci --include=dev --no-fund --no-audit
if [[ -f "$config/package-lock.json" ]]; then npm ci --prefix "$config" --no-fund --no-audit; fi
node scripts/build-artifact.ts "$work/artifact.zip" ${settings:+"$settings"}

gcloud services enable {cloudresourcemanager,pubsub,serviceusage,storage}.googleapis.com --project "$project"
# Bucket names are global, and only the project's own may be used.
buckets="$(gcloud storage buckets list --project "$project" --format 'value(name)')"
state="$project-evalweir-state"
if ! grep -qxF "$state" <<<"$buckets"; then
  [[ $action == apply ]] || fail "The project $project has no deployment."
  gcloud storage buckets create "gs://$state" --project "$project" --location "$region" \
    --uniform-bucket-level-access --public-access-prevention
fi
# Terraform would move the database by deleting it.
location="$(gcloud storage buckets describe "gs://$state" --format 'value(location)')"
grep -qixF "$region" <<<"$location" ||
  fail "The deployment is in $location and cannot move to $region. Set region in $config/terraform.tfvars."

tf() { "$terraform" -chdir=infra "$@"; }
confirm() {
  [[ -n "$approved" ]] || read -r -p "$1 Type yes: " approved || true
  [[ "$approved" == yes ]] || fail "Stopped before Terraform changed anything."
}
tf init -input=false -reconfigure "-backend-config=bucket=$state"

if [[ $action == destroy ]]; then
  tf plan -destroy -input=false "${variables[@]}"
  confirm "Destroy this, and erase the text that monitors have stored?"
  # Nothing would erase that text later. With the functions gone, none is added meanwhile.
  tf destroy -auto-approve "${variables[@]}" -target=google_cloudfunctions2_function.this
  node scripts/erase-monitors.ts "$project" "$work/artifact.zip"
  tf destroy -auto-approve "${variables[@]}"
  echo "The datasets and results are still in gs://$project-evalweir-datasets and gs://$project-evalweir-results."
  exit
fi

# The state bucket's labels say which files the deployment was made with. Without one of them, an update would drop
# the users or the redact hook.
labels="$(gcloud storage buckets describe "gs://$state" --format 'value(labels)')"
lacks() { fail "The deployment was made with $1, which $config lacks. Name its folder with --config, or leave an empty file."; }
[[ "$labels" != *settings=yes* || -n "$settings" ]] || lacks "a settings module"
[[ "$labels" != *tfvars=yes* || -f "$config/terraform.tfvars" ]] || lacks terraform.tfvars

kept=""
for role in datasets results models; do
  if grep -qxF "$project-evalweir-$role" <<<"$buckets"; then kept+="${kept:+,}\"$role\""; fi
done
variables+=("-var=existing_buckets=[$kept]")
tf plan -input=false "${variables[@]}"
confirm "Apply this plan?"

has() { if [[ -f "$1" ]]; then echo yes; else echo no; fi; }
gcloud storage buckets update "gs://$state" --versioning \
  "--update-labels=settings=$(has "$settings"),tfvars=$(has "$config/terraform.tfvars")"
# Enabling Pub/Sub does not create its service agent, to which Terraform grants roles.
gcloud beta services identity create --service pubsub.googleapis.com --project "$project" --quiet

# What Google answers while new services, accounts and grants are still spreading.
transient='Error 409|Error 429|Error 50[0-9]|SERVICE_DISABLED|has not been used in project|does not exist'
transient+='|Permission denied|missing permission|Quota exceeded for total allowable'
apply() {
  for attempt in 1 2 3 4 5; do
    # Each Firestore index and field takes minutes, and they would wait in turn for the usual ten slots.
    if tf apply -auto-approve -parallelism=64 "${variables[@]}" "$@" 2>&1 | tee -i "$work/apply.log"; then return; fi
    if ((attempt == 5)) || ! grep -qE "$transient" "$work/apply.log"; then break; fi
    echo "That error usually passes. Trying again in a minute." >&2
    sleep 60
  done
  fail "Terraform failed. Run this command again once the error above is mended."
}
# A region's first function creates this bucket. Any that is created at the same time fails with 409.
if ! grep -qE "^gcf-v2-sources-[0-9]+-$region\$" <<<"$buckets"; then
  # The TTL policies take longest, so they start now too.
  apply '-target=google_cloudfunctions2_function.this["sweeper"]' -target=google_firestore_field.expiry
fi
apply
node scripts/smoke-test.ts "$project" "$(tf output -raw api_url)"
