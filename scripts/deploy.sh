#!/usr/bin/env bash
# Takes a project with billing from empty to a first result, or updates its deployment. Safe to run again.
set -euo pipefail

usage="Usage: scripts/deploy.sh PROJECT [--config FOLDER] [--destroy] [--yes]"
fail() {
  echo "$1" >&2
  exit 2
}

root="$(cd "$(dirname "$0")/.." && pwd)"
project="" config="" action=apply approval=""
while (($#)); do
  case "$1" in
    --config)
      [[ -d "${2:-}" ]] || fail "--config needs a folder that exists."
      config="$(cd "$2" && pwd)"
      shift
      ;;
    --destroy) action=destroy ;;
    --yes) approval=-auto-approve ;;
    *)
      [[ -z "$project" && "$1" != -* ]] || fail "$usage"
      project="$1"
      ;;
  esac
  shift
done
[[ "$project" =~ ^[a-z][a-z0-9-]{4,28}[a-z0-9]$ ]] || fail "$usage"
# A folder, not flags: an update that forgot a flag would drop the redact hook or the users.
config="${config:-$root/deployments/$project}"
cd "$root"

command -v npm >/dev/null || fail "Install Node.js."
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

gcloud services enable {cloudresourcemanager,serviceusage,storage}.googleapis.com --project "$project"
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
tf init -input=false -reconfigure "-backend-config=bucket=$state"

if [[ $action == destroy ]]; then
  tf destroy "${variables[@]}" $approval
  echo "The datasets and results are still in gs://$project-evalweir-datasets and gs://$project-evalweir-results."
  exit
fi

kept=""
for role in datasets results models; do
  if grep -qxF "$project-evalweir-$role" <<<"$buckets"; then kept+="${kept:+,}\"$role\""; fi
done
tf apply "${variables[@]}" "-var=existing_buckets=[$kept]" $approval
node scripts/smoke-test.ts "$project" "$(tf output -raw api_url)"
