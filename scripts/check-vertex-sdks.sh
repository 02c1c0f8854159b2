#!/usr/bin/env bash
# Installs Google's own Vertex AI clients into .cache/, runs them against `evalweir serve` on loopback, and
# compares their scores with those of `evalweir run`. With --install it only installs. Safe to run again.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH="$PWD/node_modules/.bin:$PATH"

sdks=.cache/vertex-sdks
node_client=6.11.0
mkdir -p "$sdks"

if ! cmp -s test/sdks/requirements.txt "$sdks/installed.txt"; then
  # uv installs these hundred packages in seconds, where pip takes minutes. They need Python 3.11 or later.
  python3 -m venv "$sdks/uv"
  "$sdks/uv/bin/pip" install --quiet uv==0.14.0
  "$sdks/uv/bin/uv" venv --quiet --clear --python python3 "$sdks/python"
  "$sdks/uv/bin/uv" pip install --quiet --python "$sdks/python" --requirement test/sdks/requirements.txt
  cp test/sdks/requirements.txt "$sdks/installed.txt"
fi
if ! npm ls --prefix "$sdks/node" "@google-cloud/aiplatform@$node_client" >/dev/null 2>&1; then
  npm install --prefix "$sdks/node" --save-exact --ignore-scripts --no-audit --no-fund "@google-cloud/aiplatform@$node_client"
fi

if [[ "${1:-}" != --install ]]; then
  npm run --silent build
  node test/sdks/check.ts
fi
