/**
 * Times a run on a file of traces against a bare parse and rewrite of that file: `node bench/traces.ts DATA_FOLDER`.
 * The file repeats every export in `traces/` under new ids. The goal is at most 4 times the bare time.
 */
import assert from "node:assert/strict";
import { appendFileSync, globSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  checkGoal,
  cpuSecondsOf,
  EVALWEIR,
  inScratch,
  inTurns,
  MACHINE,
  sized,
  timeProcess,
} from "./support/measure.ts";

const COPIES = sized(Number(process.argv[3] ?? 200), 2);
const TRACES_IN_A_COPY = 70;
const GOAL = 4;
const SPEC = "metrics: [{ metric: trajectory_single_tool_use, tool_name: get_weather }]\nmax_failed: 1\n";
const BARE = `
  const [from, to] = process.argv.slice(1), fs = require("node:fs"), out = fs.openSync(to, "w");
  require("node:readline").createInterface({ input: fs.createReadStream(from) })
    .on("line", (line) => fs.writeSync(out, JSON.stringify(JSON.parse(line)) + "\\n"));`;
const PRINT_MEMORY = `data:text/javascript,process.on("exit",()=>console.error("rss",process.resourceUsage().maxRSS))`;

const exported = globSync(join(process.argv[2]!, "traces/*.jsonl"))
  .map((name) => readFileSync(name, "utf8"))
  .join("");

async function measured(command: string[]) {
  const before = cpuSecondsOf(process.pid, "children");
  const ended = await timeProcess([command[0]!, "--import", PRINT_MEMORY, ...command.slice(1)]);
  const megabytes = Number(/rss (\d+)\s*$/.exec(ended.stderr)![1]) / 1024;
  return { ...ended, megabytes, cpu: cpuSecondsOf(process.pid, "children") - before };
}

await inScratch(async (folder) => {
  const path = (name: string) => join(folder, name);
  for (let copy = 0; copy < COPIES; copy++) {
    const prefix = copy.toString(16).padStart(6, "0");
    appendFileSync(path("traces.jsonl"), exported.replaceAll(/("traceId": ?")\w{6}/g, `$1${prefix}`));
  }
  writeFileSync(path("spec.yaml"), SPEC);
  const tries = await inTurns(
    {
      bare: () => measured([process.execPath, "-e", BARE, path("traces.jsonl"), path("bare.jsonl")]),
      async evalweir() {
        rmSync(path("home"), { recursive: true, force: true });
        const options = ["--spec", path("spec.yaml"), "--home", path("home"), "--json"];
        const ended = await measured([...EVALWEIR, "run", path("traces.jsonl"), ...options]);
        assert.equal(JSON.parse(ended.stdout).summary_metrics.row_count, COPIES * TRACES_IN_A_COPY);
        return ended;
      },
    },
    { rounds: 3 },
  );
  const size = (statSync(path("traces.jsonl")).size / 2 ** 20).toFixed(0);
  console.log(`${COPIES * TRACES_IN_A_COPY} traces in ${size} MB; ${MACHINE}`);
  for (const [name, { seconds, cpu, megabytes }] of Object.entries(tries))
    console.log(`${name}: ${seconds.toFixed(2)} s, ${cpu.toFixed(2)} s of CPU, ${megabytes.toFixed(0)} MB`);
  const ratio = tries.evalweir!.seconds / tries.bare!.seconds;
  console.log(
    `${ratio.toFixed(1)} times the bare time; the goal of ${GOAL} is ${checkGoal(ratio <= GOAL) ? "met" : "missed"}`,
  );
});
