/**
 * The retrieval metrics beside pytrec_eval and ranx, and `numeric_match` beside math-verify, whole process, file to
 * result: `node bench/answers.ts DATA_FOLDER [CASE…]`. Installs the peers into .cache/ on first use.
 */
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { randomAt } from "../shared/stats/random.ts";
import { pythonWith } from "../test/support/python.ts";
import {
  checkGoal,
  cpuSecondsOf,
  EVALWEIR,
  inScratch,
  inTurns,
  MACHINE,
  ROOT,
  sized,
  timeProcess,
} from "./support/measure.ts";

const [data, ...chosen] = process.argv.slice(2) as [string, ...string[]];
const PYTHON = pythonWith(join(ROOT, "bench/answers/requirements.txt"));

interface Case {
  rows: number;
  row: (index: number) => object;
  metrics: unknown[];
  peers: string[];
  /** How many times as fast as the fastest peer. */
  goal: number;
  /** The largest difference between its means and a peer's. */
  tolerance: number;
}

const read = (name: string) =>
  readFileSync(join(data, `${name}.jsonl`), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** Real rankings cut to `depth`, with up to `judged` of their judgements, and ids that no other row has. */
function rankings(depth: number, judged: number, peers: string[]): Case {
  const real = ["retrieval-dl19", "retrieval-dl19-b"].flatMap(read);
  const grades = real.map(({ relevance }) => Object.entries(relevance));
  return {
    rows: 100_000,
    row(index) {
      const own = (id: string) => `d${(Number(id) + index * 7919) % 1e7}`;
      const all = grades[index % real.length]!;
      const start = Math.floor(randomAt(index) * Math.max(0, all.length - judged));
      return {
        id: `q${index}`,
        retrieved_ids: real[index % real.length].retrieved_ids.slice(0, depth).map(own),
        relevance: Object.fromEntries(
          all.slice(start, start + judged).map(([id, grade]) => [own(id), grade]),
        ),
      };
    },
    metrics: [
      ...["ndcg", "retrieval_precision", "retrieval_recall"].map((metric) => ({ metric, k: 10 })),
      "mrr",
      "average_precision",
    ],
    peers,
    goal: 2,
    tolerance: 1e-6,
  };
}

/** Real solutions. Their answers repeat, which helps only math-verify, since it caches what it has parsed. */
function solutions(set: string, rows: number): Case {
  const real = read(set).filter(({ reference }) => !/\d[a-z]/.test(reference));
  return {
    rows,
    row(index) {
      const { response, reference } = real[index % real.length];
      return {
        id: `q${index}`,
        response: `w${index.toString(26).replace(/\d/g, "z")} ${response}`,
        reference,
      };
    },
    metrics: ["numeric_match"],
    peers: ["math_verify"],
    goal: 30,
    tolerance: 0.005,
  };
}

const CASES: Record<string, () => Case> = {
  "top-10": () => rankings(10, 5, ["pytrec_eval"]),
  "top-100": () => rankings(100, 20, ["pytrec_eval"]),
  gsm8k: () => solutions("math-gsm8k", 10_000),
  math: () => solutions("math-boxed", 20_000),
};
/** Run only when named: ranx compiles for over a minute on first use. */
const SLOW_CASES: typeof CASES = { ranx: () => rankings(10, 5, ["pytrec_eval", "ranx"]) };

async function timed(command: (scratch: string) => string[]) {
  const before = cpuSecondsOf(process.pid, "children");
  const timing = await inScratch((scratch) => timeProcess(command(scratch)));
  return { ...timing, cpu: cpuSecondsOf(process.pid, "children") - before };
}

async function compareOn(name: string, folder: string) {
  const { rows, row, metrics, peers, goal, tolerance } = { ...CASES, ...SLOW_CASES }[name]!();
  const [input, spec] = [join(folder, "rows.jsonl"), join(folder, "spec.json")];
  const lines = Array.from({ length: sized(rows, 20) }, (_, index) => `${JSON.stringify(row(index))}\n`);
  writeFileSync(input, lines.join(""));
  writeFileSync(spec, JSON.stringify({ metrics }));
  const python = (peer: string) => () =>
    timed((scratch) => [
      PYTHON,
      join(ROOT, "bench/answers/peers.py"),
      peer,
      String(availableParallelism()),
      input,
      join(scratch, "out"),
    ]);
  const timings = await inTurns(
    {
      evalweir: () => timed((home) => [...EVALWEIR, "run", input, "--spec", spec, "--home", home, "--json"]),
      ...Object.fromEntries(peers.map((peer) => [peer, python(peer)])),
    },
    { rounds: 3, budgetSeconds: 8 },
  );

  const own = timings.evalweir!;
  const means = JSON.parse(own.stdout).summary_metrics;
  for (const [tool, { seconds, cpu, stdout }] of Object.entries(timings)) {
    const ratio = seconds / own.seconds;
    const verdict = tool === "evalweir" || checkGoal(ratio >= goal) ? "" : `, under the goal of ${goal}x`;
    console.log(
      `| ${lines.length} ${name} | ${tool} | ${seconds.toFixed(2)} s | ${cpu.toFixed(2)} s | ${ratio.toFixed(1)}x${verdict} |`,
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
for (const name of chosen.length > 0 ? chosen : Object.keys(CASES))
  await inScratch((folder) => compareOn(name, folder));
