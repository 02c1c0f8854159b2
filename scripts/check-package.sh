#!/usr/bin/env bash
# Installs the last commit as a user would, from `npm pack` and from a git URL, and uses it there.
# Needs `npm ci` first. Leaves the checkout as it is.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
export PATH="$checkout/node_modules/.bin:$PATH"
export npm_config_audit=false npm_config_fund=false npm_config_prefer_offline=true npm_config_loglevel=error
unset "${!EVALWEIR_@}"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "FAILED: $1" >&2
  exit 1
}

# Makes a user's project with these packages, and enters it.
new_project() {
  mkdir "$scratch/$1" && cd "$scratch/$1"
  echo '{ "private": true, "type": "module" }' >package.json
  npm install "${@:2}" >/dev/null
}

check_contents() {
  local stray
  stray=$(cd node_modules/evalweir && find . -path ./node_modules -prune -o -type f -print |
    grep -E '/(test|bench)/|\.(test|bench)\.' || true)
  [[ -z $stray ]] || fail "the package ships tests or benchmarks: $stray"
}

check_command() {
  cp -R node_modules/evalweir/examples .
  local evalweir=node_modules/.bin/evalweir
  $evalweir run examples/support-answers.jsonl --out out >/dev/null
  node -e '
    const { run, metrics_table } = JSON.parse(fs.readFileSync("out/result.json"));
    assert.equal(run.status, "succeeded");
    assert.equal(metrics_table.length, fs.readFileSync(process.argv[1], "utf8").trim().split("\n").length);
    const report = fs.readFileSync("out/report.html", "utf8");
    assert(report.includes("<script") && report.includes(metrics_table[0].response));
  ' examples/support-answers.jsonl
  # A settings module imports the package, and runs on a worker thread unless it calls a model.
  $evalweir run examples/library/orders.jsonl --settings examples/library/settings.ts >/dev/null
  echo '{ "order": "A-1", "response": "A-1 is on its way." }' |
    $evalweir run - --metrics names_order --settings examples/library/settings.ts >/dev/null
}

check_library() {
  cat >misuse.ts <<'TS'
import { EvalTask, Rouge } from "evalweir";
// @ts-expect-error: no such kind
new Rouge({ rougeType: "rougeX" });
// @ts-expect-error: a budget is a number
const { summaryMetrics } = await new EvalTask({ dataset: "a.jsonl", budgetUsd: "5" }).evaluate();
// @ts-expect-error: a mean may be null
summaryMetrics["bleu/mean"].toFixed();
TS
  tsc --strict --module nodenext --target es2024 --types node --rootDir . --outDir built \
    misuse.ts examples/library/*.ts
  node built/examples/library/custom.js | grep -q '"fits_sms/mean": 0.5' || fail "the library gave another mean"
}

check_old_node() {
  local output
  if output=$("$scratch/old/node_modules/.bin/node" "$@" 2>&1); then fail "an old Node ran $*"; fi
  [[ $output == *"needs Node 26 or newer, and this is Node 24."* ]] || fail "an old Node got: $output"
}

check_install() {
  new_project "$1" "$2" @types/node@26
  check_contents
  check_command
  check_library
  check_old_node node_modules/.bin/evalweir --help
  check_old_node built/examples/library/custom.js
  echo "ok: installed from $1"
}

git clone --quiet "$checkout" "$scratch/source"
ln -s "$checkout/node_modules" "$scratch/source/node_modules"
(cd "$scratch/source" && npm pack --pack-destination "$scratch" >&2)
new_project old node@24

check_install tarball "$scratch"/evalweir-*.tgz
check_install git "git+file://$scratch/source"
