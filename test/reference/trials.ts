/** Checks that a spec alone gives tau-bench's published pass^1 to pass^4 for GPT-4o on its airline tasks. */
import assert from "node:assert/strict";
import { jsonl, workspace } from "../support/workspace.ts";
import { readJsonl } from "./outside.ts";

const PUBLISHED = ["0.420", "0.273", "0.220", "0.200"];
const SPEC = "group_by: task_id\nmetrics: [{ metric: column, name: reward, column: reward }]\n";

await using cleanUp = new AsyncDisposableStack();
const { write, evaluate } = workspace({}, (action) => cleanUp.defer(action));
// Each file holds two of a task's four trials.
for (const name of ["agent-airline-1.jsonl", "agent-airline-2.jsonl"]) {
  write(`airline/${name}`, jsonl(readJsonl(`data/${name}`)));
}
const { status, summary } = await evaluate(["airline", "--spec", write("spec.yaml", SPEC)]);
const { cases, standard_error } = summary.statistics.reward;
const found = PUBLISHED.map((_, i) => summary.summary_metrics[`reward/pass^${i + 1}`].toFixed(3));
console.log(`pass^1 to pass^4 over ${cases} tasks: ${found.join(", ")}; published: ${PUBLISHED.join(", ")}`);
assert.deepEqual([status, cases, found], [0, 50, PUBLISHED]);
// Over 200 independent rows it would be 0.035.
assert.equal(standard_error.toFixed(3), "0.052");
