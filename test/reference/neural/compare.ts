/** Scores the rows that reference.py chose, and fails unless every score agrees with the reference code's. */
import { readFile, rm, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Texts } from "../../../shared/metrics/neural/neural-metric.ts";
import { scoreRows } from "../../../shared/metrics/neural/prepare/score-rows.ts";

interface Case {
  model: string;
  version?: string;
  against: string;
  rows: Texts[];
  scores: number[];
  truncated: boolean[];
}

const TOLERANCE = 1e-3;
const [models, expected] = process.argv.slice(2) as [string, string];

const cases = JSON.parse(await readFile(expected, "utf8")) as Case[];

// Under another path a model is loaded anew, and remembers no text.
const modelsAgain = join(dirname(expected), "models");
await rm(modelsAgain, { force: true });
await symlink(models, modelsAgain);

for (const { model, version, against, rows, scores, truncated } of cases) {
  const options = version ? { version } : {};
  const ours = await scoreRows(models, model, rows, options);
  const alone: number[] = [];
  for (const row of rows.slice(0, 10))
    alone.push((await scoreRows(modelsAgain, model, [row], options))[0]!.score);
  const differences = ours.map(({ score }, i) => Math.abs(score - scores[i]!));
  const largest = Math.max(...differences);
  const misflagged = ours.findIndex(({ details }, i) => details?.truncated !== truncated[i]);
  // A seeded model that gave all rows much the same score would agree whatever it was fed.
  const sorted = scores.toSorted((a, b) => a - b);
  const spread = sorted[Math.floor(sorted.length * 0.75)]! - sorted[Math.floor(sorted.length * 0.25)]!;

  const faults = [
    !(largest <= TOLERANCE) && `row ${differences.indexOf(largest)} disagrees`,
    !(spread > 20 * TOLERANCE) && "the scores are too alike to show anything",
    alone.some((score, i) => score !== ours[i]!.score) && "a row's score depends on its neighbours",
    misflagged >= 0 && `row ${misflagged} is wrong about its truncation`,
    !truncated.includes(true) && "no row is long enough to be truncated",
  ].filter(Boolean);
  if (faults.length > 0) process.exitCode = 1;
  console.log(
    `${version ? `${model} (${version})` : model} against ${against}: ${rows.length} rows (${truncated.filter(Boolean).length} truncated), ` +
      `interquartile range ${spread.toFixed(3)}, largest difference ${largest.toExponential(1)}: ` +
      (faults.join("; ") || "ok"),
  );
}
