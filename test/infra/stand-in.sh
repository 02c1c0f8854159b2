#!/bin/bash
# Stands in for every program that scripts/deploy.sh calls. It keeps a project's state in the folder $PROJECT, and
# fails with the errors that people have published from their first deployments.
call="${0##*/} $*"
echo "$call" >>"$CALLS"
fail() {
  echo "Error: $1" >&2
  exit 1
}
[[ -n "$FAIL" && "$call" == *"$FAIL"* ]] && fail "${ERROR:-googleapi: Error 400: Quota violated}"
cd "$PROJECT" || exit
sources=gcf-v2-sources-123-us-central1

case "$call" in
  *"services enable"*pubsub*) : >pubsub ;;
  *"identity create --service pubsub.googleapis.com"*) [[ -f pubsub ]] && : >agent ;;
  *"buckets list"*) printf '%s\n' $BUCKETS $(<buckets) ;;
  *"buckets create"*) echo "${4#gs://}" >>buckets ;;
  *"buckets update"*) echo "${call##*--update-labels=}" | sed 's/,/;/g' >labels ;;
  *"value(labels)"*) echo "$(<labels)" ;;
  *"value(location)"*) echo "${LOCATION:-US-CENTRAL1}" ;;
  *"output -raw"*) echo https://api.example ;;
  *" apply "*)
    if [[ ! -f services ]]; then
      : >services
      fail "googleapi: Error 403: Cloud Firestore API has not been used in project 123 before or it is disabled."
    fi
    [[ -f agent ]] ||
      fail "googleapi: Error 400: Service account service-123@gcp-sa-pubsub.iam.gserviceaccount.com does not exist."
    if ! grep -q $sources buckets; then
      echo $sources >>buckets
      [[ "$call" == *'-target=google_cloudfunctions2_function.this["'* ]] ||
        fail "googleapi: Error 409: Could not create bucket $sources."
    fi
    if [[ "$call" != *-target* && ! -f grants ]]; then
      : >grants
      fail "Could not build the function due to a missing permission on the build service account."
    fi
    ;;
esac
