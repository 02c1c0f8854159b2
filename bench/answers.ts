/**
 * The retrieval metrics beside pytrec_eval and ranx, and `numeric_match` beside math-verify, whole process, file to
 * result: `node bench/answers.ts DATA_FOLDER [CASE…] [--tries N] [--rows N]`.
 * Installs the peers into .cache/ on first use.
 */
import assert from "node:assert/strict";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { pythonWith } from "../test/support/python.ts";
import { RANKING, throughCli } from "./support/cases.ts";
import { inputFile, type Kind } from "./support/inputs.ts";
import { checkGoal, MACHINE, ROOT, timeInScratch } from "./support/measure.ts";
import { readSelection } from "./support/selection.ts";

const PYTHON = pythonWith(join(ROOT, "bench/answers/requirements.txt"));

interface Case {
  rows: number;
  kind: Kind;
  metrics: unknown[];
  peers: string[];
  /** How many times as fast as the fastest peer. */
  goal: number;
  /** The largest difference between its means and a peer's. */
  tolerance: number;
}

const RETRIEVAL = { rows: 100_000, metrics: RANKING, peers: ["pytrec_eval"], goal: 2, tolerance: 1e-6 };
const NUMBERS = { metrics: ["numeric_match"], peers: ["math_verify"], goal: 30, tolerance: 0.005 };
const CASES: Record<string, Case> = {
  "top-10": { ...RETRIEVAL, kind: "top-10" },
  "top-100": { ...RETRIEVAL, kind: "top-100" },
  gsm8k: { ...NUMBERS, kind: "gsm8k", rows: 10_000 },
  math: { ...NUMBERS, kind: "math", rows: 20_000 },
};
/** `ranx` runs only when named: it compiles for over a minute on first use. */
const ALL_CASES: typeof CASES = {
  ...CASES,
  ranx: { ...RETRIEVAL, kind: "top-10", peers: ["pytrec_eval", "ranx"] },
};
const { data, cases, sizes, inTurns } = readSelection(Object.keys(ALL_CASES), Object.keys(CASES));

async function compareOn(name: string, rows: number) {
  const { kind, metrics, peers, goal, tolerance } = ALL_CASES[name]!;
  const input = await inputFile(data, kind, rows);
  const python = (peer: string) => () =>
    timeInScratch((scratch) => [
      PYTHON,
      join(ROOT, "bench/answers/peers.py"),
      peer,
      String(availableParallelism()),
      input,
      join(scratch, "out"),
    ]);
  const timings = await inTurns(
    {
      evalweir: () => throughCli(input, { metrics }),
      ...Object.fromEntries(peers.map((peer) => [peer, python(peer)])),
    },
    { rounds: 3, budgetSeconds: 8 },
  );

  const own = timings.evalweir!;
  const means = JSON.parse(own.stdout).summary_metrics;
  for (const [tool, { seconds, cpuSeconds, stdout }] of Object.entries(timings)) {
    const ratio = seconds / own.seconds;
    const verdict = tool === "evalweir" || checkGoal(ratio >= goal) ? "" : `, under the goal of ${goal}x`;
    console.log(
      `| ${rows} ${name} | ${tool} | ${seconds.toFixed(2)} s | ${cpuSeconds.toFixed(2)} s | ${ratio.toFixed(1)}x${verdict} |`,
    );
    if (tool === "evalweir") continue;
    for (const [key, mean] of Object.entries<number>(JSON.parse(stdout)))
      assert.ok(
        Math.abs(mean - means[key]) <= tolerance,
        `${key}: ${tool} has ${mean}, and evalweir ${means[key]}`,
      );
  }
}

console.log(`${MACHINE}\n\n| Input | Tool | Time | CPU time | Against evalweir |\n|---|---|---|---|---|`);
for (const name of cases) for (const rows of sizes([ALL_CASES[name]!.rows], 20)) await compareOn(name, rows);
