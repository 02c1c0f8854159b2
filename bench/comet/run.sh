#!/usr/bin/env bash
# Rows a second of evalweir's comet and of unbabel-comet, on the same rows, cores and checkpoint.
# The checkpoint has wmt22-comet-da's size: xlm-roberta-large, all 24 layers in use, and a seeded head.
set -euo pipefail
data=$(realpath "${1:?usage: bench/comet/run.sh DATA_FOLDER [ROWS]}")
count=${2:-128}
cd "$(dirname "$0")/../.."
export PYTHONPATH=python:test/reference/neural
models=$PWD/.cache/neural/models
work=$PWD/.cache/neural/large
names=(comet-large comet-large-int8)
python=("$models/.python/bin/python" -W ignore)

if [ -n "${BENCH_SMOKE:-}" ]; then
  # The reference check `neural` has made these.
  work=$PWD/.cache/neural/tiny
  names=(comet-tiny)
else
  # Preparing any model installs the Python packages.
  [ -d "$models/all-MiniLM-L6-v2" ] || node cli/bin.ts prepare all-MiniLM-L6-v2 --to "$models"
  [ -f "$work/comet/checkpoints/model.ckpt" ] || "${python[@]}" -c \
    'import sys, checkpoints; checkpoints.build_comet(sys.argv[1], "FacebookAI/xlm-roberta-large", True)' "$work/comet"
fi
for model in "${names[@]}"; do
  [ -d "$models/$model" ] || node cli/bin.ts prepare "$model" --from "$work/comet" --to "$models"
done

"${python[@]}" bench/comet/peer.py "$work/comet" "$data/mt-en-de.jsonl" "$count" "$work/peer.json"
node bench/comet/ours.ts "$models" "$work/peer.json" "${names[@]}"
