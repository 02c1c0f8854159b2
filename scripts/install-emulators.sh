#!/usr/bin/env bash
# Installs the Cloud Storage server that `npm run test:cloud` needs into .cache/, and checks that
# Google's Firestore and Pub/Sub emulators are there. Safe to run again.
set -euo pipefail
cd "$(dirname "$0")/.."

module=github.com/fsouza/fake-gcs-server
version=v1.56.1
server=.cache/bin/fake-gcs-server

fail() {
  echo "$1" >&2
  exit 1
}

command -v go >/dev/null || fail "Install Go 1.27 or later (https://go.dev/dl); it builds fake-gcs-server."
if [[ "$(go version -m "$server" 2>/dev/null)" != *"$module"$'\t'"$version"* ]]; then
  GOBIN="$PWD/.cache/bin" go install "$module@$version"
fi

command -v java >/dev/null || fail "Install Java 17 or later; Google's emulators run on it."
command -v gcloud >/dev/null || fail "Install the Google Cloud CLI (https://cloud.google.com/sdk/docs/install)."
platform="$(dirname "$(realpath "$(command -v gcloud)")")/../platform"
if [[ ! -d "$platform/cloud-firestore-emulator" || ! -d "$platform/pubsub-emulator" ]]; then
  # Where gcloud came from a package manager this fails, and prints the command to use in its place.
  gcloud components install --quiet cloud-firestore-emulator pubsub-emulator
fi
