/** The disk space that a tiny run takes, and what `delete` gives back: `node bench/home-size.ts [RUNS]`. */
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { startServe } from "../test/support/serve.ts";

const runs = Number(process.argv[2] ?? 200);
await using serve = await startServe();

function printSizes(title: string): void {
  const entries = readdirSync(serve.home, { recursive: true, withFileTypes: true });
  const byName = Map.groupBy(entries, (entry) => (entry.isDirectory() ? "folders" : entry.name));
  const sizes = Array.from(byName, ([name, all]) => {
    const blocks = all.reduce((sum, entry) => sum + statSync(join(entry.parentPath, entry.name)).blocks, 0);
    return [name, Number(((blocks * 512) / 1000 / runs).toFixed(1))];
  });
  console.log(`${title}, KB a run:`, Object.fromEntries(sizes));
}

const body = JSON.stringify({
  rows: [{ response: "a", reference: "a" }],
  spec: { metrics: ["exact_match"] },
});
const ids: string[] = [];
for (let i = 0; i < runs; i++) {
  const response = await fetch(`${serve.url}/v1/runs?wait=60`, { method: "POST", body });
  const { run } = (await response.json()) as { run: { id: string; status: string } };
  if (run.status !== "succeeded") throw new Error(`run ${run.id} is ${run.status}`);
  ids.push(run.id);
}
printSizes(`After ${runs} runs`);
await serve.cli("delete", ...ids);
printSizes("After deleting them");
