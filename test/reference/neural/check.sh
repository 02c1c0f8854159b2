#!/usr/bin/env bash
# Checks conversion and scoring against the reference Python code, on small seeded models.
# NEURAL_SIZE=base uses xlm-roberta-base and a larger mT5, and more rows.
# With METRICX_PYTHON set to an interpreter that can import metricx24, MetricX is checked against that.
set -euo pipefail
data=$1/data
size=${NEURAL_SIZE:-tiny}
models=$PWD/.cache/neural/models
work=$PWD/.cache/neural/$size

# uv unpacks PyTorch's 6 GB much sooner than the pip that `prepare` runs, which then finds them in place.
[ -d "$models/.python" ] || node -e '
  const { makeEnvironment } = await import("./test/support/python.ts");
  makeEnvironment(process.argv[1], "python/requirements.txt");' "$models/.python"

# The first of these also installs the runtime and the other Python packages.
node cli/bin.ts prepare all-MiniLM-L6-v2 --to "$models"
PYTHONPATH=python "$models/.python/bin/python" -W ignore test/reference/neural/reference.py "$data" "$size" "$work"
node cli/bin.ts prepare "comet-$size" --from "$work/comet" --to "$models"
node cli/bin.ts prepare "metricx-$size" --from "$work/metricx" --to "$models"
node test/reference/neural/compare.ts "$models" "$work/expected.json"
