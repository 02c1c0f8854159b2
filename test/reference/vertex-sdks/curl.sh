#!/usr/bin/env bash
# Run as `curl.sh URL`. Starts a batch evaluation, polls it to its end, and prints the finished operation.
set -euo pipefail
api="$1/v1beta1"

operation=$(curl -sS --fail-with-body "$api/projects/demo/locations/us-central1/evaluateDataset" \
  -H "Content-Type: application/json" -d '{
    "dataset": { "gcs_source": { "uris": "gs://data/rows.jsonl" } },
    "metrics": [
      { "rouge_spec": { "rouge_type": "rouge2" }, "aggregation_metrics": ["AVERAGE", "STANDARD_DEVIATION"] },
      { "pointwise_metric_spec": { "metric_prompt_template": "From 1 to 5: {prompt} {response}" } },
    ],
    "output_config": { "gcs_destination": { "output_uri_prefix": "gs://data/curl" } },
  }')
name=$(sed -E 's/^\{"name":"([^"]+)".*/\1/' <<<"$operation")

until [[ "$operation" == *'"done"'* ]]; do
  sleep 0.2
  operation=$(curl -sS --fail-with-body "$api/$name")
done
echo "$operation"
