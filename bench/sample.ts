/**
 * Measures samples that grow: the rows to a verdict, its agreement with scoring every row, and coverage after stopping.
 * `node bench/sample.ts DATA_FOLDER` simulates, and exits with 1 if a goal is missed.
 * `node bench/sample.ts DATA_FOLDER promptfoo [ROWS]` makes one decision beside promptfoo.
 */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  type Layout,
  layoutOf,
  rates,
  type Shape,
  systemsOf,
  untilGate,
  untilWithin,
} from "../test/stats/sampling.ts";
import { passRate, type Random, seeded } from "../test/stats/simulation.ts";
import { besidePromptfoo } from "./sample/promptfoo.ts";
import { EVALWEIR, inScratch, percent, sized, timeProcess } from "./support/measure.ts";
import { coverage, goal, GOOD, table, trials } from "./support/simulation-tables.ts";

const [data, peer, peerRows = "20000"] = process.argv.slice(2) as [string, string?, string?];
const ROWS = 20_000;
const TRIALS = trials(300);
/** Coverage under `within` is closer to its goal, and 300 trials measure it only to about 2.5 points. */
const WITHIN_TRIALS = trials(1500);

const layoutsOf = (count: number, rows: number, isGrouped: boolean, random: Random): Promise<Layout[]> =>
  Array.fromAsync({ length: sized(count, 1) }, () => layoutOf(rows, isGrouped, random));
const inEach = <T>(layouts: Layout[], attempt: (layout: Layout) => T, length = TRIALS): T[] =>
  Array.from({ length }, (_, trial) => attempt(layouts[trial % layouts.length]!));
const agreement = (value: number): string => goal(value >= 0.95, percent(value));

async function simulate(): Promise<void> {
  let random = seeded(19);
  const [single, grouped] = [
    await layoutsOf(10, ROWS, false, random),
    await layoutsOf(10, ROWS, true, random),
  ];
  const kind = (name: string, scores: typeof GOOD, tolerance: number, shape: Shape = {}, layouts = single) =>
    ({ name, scores, tolerance, shape, layouts }) as const;
  const kinds = [
    kind("pass rate 0.85", passRate(0.85), 0.02),
    kind("1-5 ratings", GOOD, 0.02),
    kind("pass rate 0.99", passRate(0.99), 0.005),
    kind("pass rate 0.99, no noise", passRate(0.99), 0.005, { alike: 1 }),
    kind("sorted file", passRate(0.85), 0.02, { isSorted: true }),
    kind("cases of 1-20 rows", passRate(0.85), 0.02, {}, grouped),
  ];
  table(
    "until: gate, by the true fall in tolerances: median rows; agreement with every row; coverage",
    kinds,
    ({ name, tolerance }) => `${name}, tolerance ${tolerance}`,
    (each, tolerances) => {
      const { scores, tolerance, shape, layouts } = each;
      const [fall, span] = [tolerances * tolerance, scores.range[1] - scores.range[0]];
      const found = rates(
        inEach(layouts, (layout) =>
          untilGate(layout, systemsOf(layout, scores, fall, shape, random), tolerance * span),
        ),
        -fall * span,
      );
      const hasGoal = each === kinds[0] && [0, 2.5].includes(tolerances);
      return `${goal(!hasGoal || found.rows <= 2000, String(found.rows))}; ${agreement(found.agreement)}; ${coverage(found.coverage)}`;
    },
    [0, 1, 2.5, 0.75, 1.25],
  );
  random = seeded(20);
  table(
    "within, by its size: median rows; coverage",
    kinds.filter(({ shape }) => !shape.alike),
    ({ name }) => name,
    ({ scores, shape, layouts }, within) => {
      const found = rates(
        inEach(
          layouts,
          (layout) => untilWithin(layout, systemsOf(layout, scores, 0, shape, random), within),
          WITHIN_TRIALS,
        ),
        scores.mean,
      );
      return `${found.rows}; ${coverage(found.coverage)}`;
    },
    [0.02],
  );
}

/** Two WMT22 systems, each as the baseline of the other: one real run, and then samples under other ids. */
async function onWmt(home: string): Promise<void> {
  async function run(name: string, ...options: string[]) {
    // A gate that fails exits with 1.
    const command = ["sh", "-c", '"$@" || [ $? = 1 ]', "sh", ...EVALWEIR, "run", join(data, `${name}.jsonl`)];
    const { stdout } = await timeProcess([
      ...command,
      "--metrics",
      "chrf",
      "--home",
      home,
      "--json",
      ...options,
    ]);
    return JSON.parse(readFileSync(join(JSON.parse(stdout).run.output, "result.json"), "utf8"));
  }
  const names = ["mt-en-de", "mt-en-de-b"];
  const wholes = await Array.fromAsync(names, (name) => run(name));
  const scores = wholes.map(({ metrics_table }) => metrics_table.map((row: any) => row["chrf/score"]));
  const layouts = await layoutsOf(TRIALS, scores[0].length, false, seeded(21));
  console.log("\nuntil: gate on WMT22 English-German, chrF with a tolerance of 0.02");
  for (const [baseline, candidate] of [
    [0, 1],
    [1, 0],
  ] as const) {
    const gate = JSON.stringify({ baseline: wholes[baseline].run.id, tolerate: { chrf: 0.02 } });
    const real = await run(names[candidate]!, "--set", `gate=${gate}`, "--set", "sample.until=gate");
    const systems = { range: [0, 1], before: scores[baseline], after: scores[candidate] } as const;
    const outcomes = layouts.map((layout) => untilGate(layout, systems, 0.02));
    const { difference, fall } = outcomes[0]!.whole;
    const found = rates(outcomes, difference);
    const verdict = goal(real.gate.passed === fall <= 0.02, real.gate.passed ? "passed" : "failed");
    console.log(
      `${names[candidate]}, difference ${difference.toFixed(4)}: ${verdict} after ${real.run.sample.rows} of ${real.run.sample.of} rows. ` +
        `Under other ids: median ${found.rows} rows, agreement ${agreement(found.agreement)}, coverage ${coverage(found.coverage)}`,
    );
  }
}

if (peer === "promptfoo") {
  await inScratch((folder) => besidePromptfoo(folder, Number(peerRows)));
} else {
  await simulate();
  await inScratch(onWmt);
}
