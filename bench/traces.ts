/**
 * Times a run on a file of traces against a bare parse and rewrite of that file: `node bench/traces.ts DATA_FOLDER`.
 * The file repeats every export in `traces/` under new ids. The goal is at most 4 times the bare time.
 */
import assert from "node:assert/strict";
import { rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CASES } from "./support/cases.ts";
import { inputFile, TRACES_IN_A_COPY } from "./support/inputs.ts";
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
const { spec, bareGoal: GOAL } = CASES.traces!;
const BARE = `
  const [from, to] = process.argv.slice(1), fs = require("node:fs"), out = fs.openSync(to, "w");
  require("node:readline").createInterface({ input: fs.createReadStream(from) })
    .on("line", (line) => fs.writeSync(out, JSON.stringify(JSON.parse(line)) + "\\n"));`;
const PRINT_MEMORY = `data:text/javascript,process.on("exit",()=>console.error("rss",process.resourceUsage().maxRSS))`;

const input = await inputFile(process.argv[2]!, "traces", COPIES * TRACES_IN_A_COPY);

async function measured(command: string[]) {
  const before = cpuSecondsOf(process.pid, "children");
  const ended = await timeProcess([command[0]!, "--import", PRINT_MEMORY, ...command.slice(1)]);
  const megabytes = Number(/rss (\d+)\s*$/.exec(ended.stderr)![1]) / 1024;
  return { ...ended, megabytes, cpu: cpuSecondsOf(process.pid, "children") - before };
}

await inScratch(async (folder) => {
  const path = (name: string) => join(folder, name);
  writeFileSync(path("spec.yaml"), JSON.stringify(spec));
  const tries = await inTurns(
    {
      bare: () => measured([process.execPath, "-e", BARE, input, path("bare.jsonl")]),
      async evalweir() {
        rmSync(path("home"), { recursive: true, force: true });
        const options = ["--spec", path("spec.yaml"), "--home", path("home"), "--json"];
        const ended = await measured([...EVALWEIR, "run", input, ...options]);
        assert.equal(JSON.parse(ended.stdout).summary_metrics.row_count, COPIES * TRACES_IN_A_COPY);
        return ended;
      },
    },
    { rounds: 3 },
  );
  const size = (statSync(input).size / 2 ** 20).toFixed(0);
  console.log(`${COPIES * TRACES_IN_A_COPY} traces in ${size} MB; ${MACHINE}`);
  for (const [name, { seconds, cpu, megabytes }] of Object.entries(tries))
    console.log(`${name}: ${seconds.toFixed(2)} s, ${cpu.toFixed(2)} s of CPU, ${megabytes.toFixed(0)} MB`);
  const ratio = tries.evalweir!.seconds / tries.bare!.seconds;
  console.log(
    `${ratio.toFixed(1)} times the bare time; the goal of ${GOAL} is ${checkGoal(ratio <= GOAL!) ? "met" : "missed"}`,
  );
});
