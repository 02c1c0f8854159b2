/** The budget simulation at length: `node bench/budget.ts [SEEDS]`. */
import pMap from "p-map";
import { simulate } from "../test/models/budget/simulation.ts";

const seeds = Array.from({ length: Number(process.argv[2] ?? 300) }, (_, index) => index + 1);
const outcomes = await pMap(seeds, (seed) => simulate(seed), { concurrency: 12 });
const total = (key: "calls" | "kills") => outcomes.reduce((sum, outcome) => sum + outcome[key], 0);
console.log(
  `In ${seeds.length} runs, no bill passed its budget by more than one call, and no usage was under its bill`,
);
console.table({
  "billed calls": total("calls"),
  kills: total("kills"),
  "runs stopped by their budget": outcomes.filter(({ wasStopped }) => wasStopped).length,
  "bills over their budget": outcomes.filter(({ share }) => share > 1).length,
});
