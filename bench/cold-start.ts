/**
 * From process start to the first answer, for each function and for an empty one: `node bench/cold-start.ts`.
 * Each is sent a message that makes it read Firestore and nothing else, as the empty one does.
 */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { TOPICS } from "../shared/scoring/topics.ts";
import { Instance } from "../test/cloud/instance.ts";
import { BUILT_FUNCTIONS, deploy } from "./functions.ts";
import { CACHE } from "./inputs.ts";
import { inTurns, MACHINE } from "./measure.ts";

const PATHS = {
  splitter: TOPICS.wakes,
  scorer: TOPICS.batches,
  aggregator: TOPICS.aggregations,
  sweeper: TOPICS.sweeps,
  ingest: TOPICS.events,
  api: "v1/runs/none",
};
/** Real work needs all three clients, so both sides import them. */
const CLIENTS = ["firestore", "pubsub", "storage"]
  .map((name) => `import "@google-cloud/${name}";`)
  .join("\n");
const EMPTY = `import { http } from "@google-cloud/functions-framework";
  import { Firestore } from "@google-cloud/firestore";
  http("empty", async (request, response) => response.send((await new Firestore().doc("runs/none").get()).id));`;

await using cloud = await deploy(1);
for (const instance of cloud.instances) await instance.kill();
mkdirSync(CACHE, { recursive: true });

function coldStart(name: string, path: string, code: string) {
  const source = join(CACHE, `${name}.mjs`);
  writeFileSync(source, `${CLIENTS}\n${code}`);
  const body = JSON.stringify({
    message: { attributes: { run: "none", batch: "0", monitor: "none" }, data: btoa("{}") },
  });
  const push = { method: "POST", headers: { "content-type": "application/json" }, body };
  return async () => {
    const instance = new Instance(name, cloud.env, source);
    const started = performance.now();
    await instance.start();
    const { status } = await fetch(`${instance.url}/${path}`, name === "api" ? {} : push);
    const seconds = (performance.now() - started) / 1000;
    await instance.kill();
    if (status >= 500) throw new Error(`${name} answered ${status}:\n${instance.output.join("\n")}`);
    return { seconds };
  };
}

const built = `import ${JSON.stringify(BUILT_FUNCTIONS)};`;
const timings = await inTurns(
  {
    empty: coldStart("empty", "", EMPTY),
    ...Object.fromEntries(Object.entries(PATHS).map(([name, path]) => [name, coldStart(name, path, built)])),
  },
  { rounds: 11 },
);
console.log(`${MACHINE}\n\n| Function | Cold start | Against the empty one |\n|---|---|---|`);
for (const [name, { seconds }] of Object.entries(timings)) {
  console.log(`| ${name} | ${seconds.toFixed(2)} s | ${(seconds / timings.empty!.seconds).toFixed(2)}x |`);
}
