/**
 * Shows that a deployment works, with files under smoke-test/ and no model call.
 * Usage: node scripts/smoke-test.ts PROJECT API_URL
 */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { readJson } from "../shared/ports/bucket.ts";
import type { Summary } from "../shared/results/summary.ts";
import type { Runtime } from "../shared/scoring/runtime.ts";
import { useDeployment } from "../shared/service/deployment.ts";
import { settingsOf } from "../shared/spec/settings.ts";
import { MINUTE, SECOND } from "../shared/util/clock.ts";
import { messageOf } from "../shared/util/errors.ts";

const BIN = join(import.meta.dirname, "../cli/bin.ts");
/** New grants and notifications can take some minutes to work. */
const PATIENCE = 10 * MINUTE;
/** Enough for several batches. Every fourth row matches. */
const ROWS = 10_000;

const [project, api] = process.argv.slice(2);
if (!project || !api) {
  console.error("Usage: node scripts/smoke-test.ts PROJECT API_URL");
  process.exit(2);
}

function evalweir<T>(...args: string[]): T {
  const output = execFileSync(process.execPath, [BIN, ...args, "--project", project!, "--json"], {
    timeout: PATIENCE,
  });
  return JSON.parse(output.toString()) as T;
}

function checkScores({ run, summary_metrics: figures }: Summary): void {
  assert.equal(run.status, "succeeded", run.error?.message);
  assert.deepEqual([figures.row_count, figures["exact_match/mean"]], [ROWS, 0.25]);
}

async function drop(runtime: Runtime): Promise<Summary> {
  const { buckets, clock } = runtime;
  const [datasets, results] = [runtime.bucket(buckets.datasets), runtime.bucket(buckets.results)];
  const name = `smoke-test/${clock.now()}.jsonl`;
  const rows = Array.from({ length: ROWS }, (_, i) => ({ response: `gate ${i % 4}`, reference: "gate 0" }));
  await datasets.write("smoke-test/evalweir.yaml", "experiment: smoke-test\nmetrics: [exact_match, bleu]\n");
  await datasets.write(name, rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
  for (const deadline = clock.now() + PATIENCE; !(await results.stat(`${name}/latest.json`));) {
    assert(clock.now() < deadline, `${datasets.uri(name)} got no result; read the functions' logs`);
    await clock.sleep(SECOND);
  }
  return readJson<Summary>(results, `${name}/latest.json`);
}

try {
  const { status } = await fetch(`${api}/v1/runs`);
  assert([401, 403].includes(status), `the API answered ${status} to a caller without credentials`);
  console.log("The API turns away strangers.");

  const dropped = await useDeployment(project, settingsOf(process.env), ({ runtime }) => drop(runtime));
  checkScores(dropped);
  console.log(`A dropped file was scored: ${dropped.run.output}`);

  const requested = evalweir<Summary>("run", dropped.run.dataset[0]!);
  checkScores(requested);
  const listed = evalweir<Summary[]>("runs", "--experiment", "smoke-test");
  assert(
    listed.some(({ run }) => run.id === requested.run.id),
    "`evalweir runs` lacks the run",
  );
  console.log(`A requested run was scored and listed: ${requested.run.output}`);
} catch (error) {
  console.error(`The smoke test failed: ${messageOf(error)}`);
  process.exitCode = 1;
}
