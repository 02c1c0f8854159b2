#!/usr/bin/env bash
# Builds the artifact with a settings module, installs it in a clean folder with the commands of Google's
# buildpack, and starts every function from it. With --neural, it is built as for `neural_scorer = true`.
set -euo pipefail
cd "$(dirname "$0")/.."
root="$PWD"
export PATH="$root/node_modules/.bin:$PATH"

folder="$(mktemp -d)"
trap 'rm -rf "$folder"' EXIT

[[ -n "${SKIP_BUILD:-}" ]] || npm run --silent build
node scripts/build-artifact.ts "$folder/artifact.zip" scripts/check-artifact/settings.ts
unzip -q "$folder/artifact.zip" -d "$folder/workspace"
cd "$folder/workspace"

if [[ "${1:-}" == --neural ]]; then
  NODE_ENV=development npm ci --quiet --no-fund --no-audit
  npm run --silent add-neural-runtime
  ORT_DISABLE_TELEMETRY=1 node -e 'require("onnxruntime-node"); require("tokenizers")'
else
  NODE_ENV=production npm ci --quiet --no-fund --no-audit
fi
node --check "$(node -p 'require("./package.json").main')"
node "$root/scripts/check-artifact/start.ts"
