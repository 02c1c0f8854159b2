/**
 * Times this build beside another, such as the last release: `node bench/builds.ts DATA_FOLDER OTHER_BUILD [CASE…]`.
 * OTHER_BUILD is a checkout after `npm ci`. The two alternate, and each figure is from the median try.
 */
import { resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { startModelServer } from "../test/fakes/model-server.ts";
import { sentencePairs } from "../test/support/rows.ts";
import { type Serve, startServe } from "../test/support/serve.ts";
import { CASES, inProcess, throughCli, type Timing } from "./support/cases.ts";
import { inputFile } from "./support/inputs.ts";
import { commandOf, cpuSecondsOf, inTurns, MACHINE, ROOT, sized } from "./support/measure.ts";
import { timeRequests } from "./support/vertex-requests.ts";

const EXAMPLE = resolve(ROOT, "examples/support-answers.jsonl");
const EVENTS = { total: sized(50_000, 200), perRequest: 100, connections: 8 };

const [data, other, ...chosen] = process.argv.slice(2);
if (!data || !other) throw new Error("Usage: node bench/builds.ts DATA_FOLDER OTHER_BUILD [CASE…]");
await using judge = await startModelServer();
Object.assign(process.env, judge.env);

type Attempt = (build: string) => Promise<Timing>;

function file(name: string, rows = CASES[name]!.rows): Attempt {
  const { kind, format, spec } = CASES[name]!;
  return async (build) => throughCli(await inputFile(data!, kind, sized(rows, 10), { format }), spec, build);
}

function served(time: (serve: Serve) => Promise<Timing>): Attempt {
  return async (build) => {
    await using serve = await startServe({}, build);
    return await time(serve);
  };
}

/** From the first request until the monitor has scored every event. */
async function timeEvents(serve: Serve): Promise<Timing> {
  const url = `${serve.url}/v1/monitors/bench`;
  const spec = { metrics: ["exact_match", "bleu", "rouge_l"], slice_by: ["group"] };
  serve.write("inbox/monitors/bench/evalweir.yaml", [spec]);
  await until(async () => (await fetch(url)).ok);
  const lines = sentencePairs(EVENTS.total).map((row) => JSON.stringify(row));

  const [started, cpuBefore] = [performance.now(), cpuSecondsOf(serve.pid)];
  async function connection() {
    while (lines.length > 0) {
      const body = lines.splice(-EVENTS.perRequest).join("\n");
      await until(async () => (await fetch(`${url}/events`, { method: "POST", body })).ok);
    }
  }
  await Promise.all(Array.from({ length: EVENTS.connections }, connection));
  await until(async () => (await (await fetch(`${url}?windows=1`)).json()).events.scored === EVENTS.total);
  return { seconds: (performance.now() - started) / 1000, cpuSeconds: cpuSecondsOf(serve.pid) - cpuBefore };
}

async function until(isDone: () => Promise<boolean>) {
  for (const deadline = Date.now() + 120_000; !(await isDone()); await setTimeout(20)) {
    if (Date.now() > deadline) throw new Error(`Waited in vain for ${isDone.toString()}`);
  }
}

const ATTEMPTS: Record<string, Attempt> = {
  example: (build) => inProcess((home) => [...commandOf(build), "run", EXAMPLE, "--home", home, "--json"]),
  small: file("short", 2000),
  large: file("short"),
  csv: file("csv"),
  long: file("long"),
  tools: file("tools"),
  judge: file("judge"),
  vertex: served((serve) => timeRequests(serve, data)),
  monitor: served(timeEvents),
};

console.log(`${MACHINE}\n\n| Case | This build | The other | Ratio | CPU: this | CPU: other | Ratio |`);
console.log(`${"|---".repeat(7)}|`);
for (const name of chosen.length > 0 ? chosen : Object.keys(ATTEMPTS)) {
  const attempt = ATTEMPTS[name];
  if (!attempt) throw new Error(`The cases are ${Object.keys(ATTEMPTS).join(", ")}.`);
  const { ours, theirs } = await inTurns(
    { ours: () => attempt(ROOT), theirs: () => attempt(resolve(other)) },
    { rounds: 41, budgetSeconds: 15 },
  );
  const cells = (["seconds", "cpuSeconds"] as const).flatMap((key) => {
    const [a, b] = [ours![key]!, theirs![key]!];
    return [`${a.toFixed(3)} s`, `${b.toFixed(3)} s`, `${(a / b).toFixed(2)}x`];
  });
  console.log(`| ${name} | ${cells.join(" | ")} |`);
}
