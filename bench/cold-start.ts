/**
 * From process start to the first answer, for each function and for an empty one: `node bench/cold-start.ts [OTHER_BUILD]`.
 * Each is sent a message that makes it read Firestore and nothing else, as the empty one does.
 */
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { TOPICS } from "../shared/scoring/topics.ts";
import { Instance } from "../test/cloud/instance.ts";
import { deploy } from "./support/functions.ts";
import { CACHE } from "./support/inputs.ts";
import { inTurns, MACHINE, ROOT } from "./support/measure.ts";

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

let sources = 0;
function coldStart(name: string, path: string, code: string) {
  const source = join(CACHE, `function-${sources++}.mjs`);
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

const [other] = process.argv.slice(2);
const entryOf = (build: string) => `import ${JSON.stringify(resolve(build, "dist/functions.js"))};`;
const functions = Object.entries(PATHS).flatMap(([name, path]) => [
  [name, coldStart(name, path, entryOf(ROOT))],
  ...(other ? [[`${name}, other build`, coldStart(name, path, entryOf(other))]] : []),
]);
const timings = await inTurns(
  {
    empty: coldStart("empty", "", EMPTY),
    ...Object.fromEntries(functions),
  },
  { rounds: 11 },
);
console.log(`${MACHINE}\n\n| Function | Cold start | Against the empty one |\n|---|---|---|`);
for (const [name, { seconds }] of Object.entries(timings)) {
  console.log(`| ${name} | ${seconds.toFixed(2)} s | ${(seconds / timings.empty!.seconds).toFixed(2)}x |`);
}
