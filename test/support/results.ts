import { compareRuns, type CompareRunsOptions } from "../../shared/runs/compare.ts";
import { findResult } from "../../shared/runs/find-result.ts";
import { settingsOf } from "../../shared/spec/settings.ts";
import { stages } from "./stages.ts";
import { jsonl } from "./workspace.ts";

/** Metrics that give the row's own `response` as its score; one that is no number fails the row. */
const echo = (name: string, scale: object) => ({ name, ...scale, score: (row: any) => Number(row.response) });
const settings = settingsOf(
  {},
  {
    metrics: [
      echo("quality", { range: [0, 1] }),
      echo("rating", { range: [1, 5] }),
      echo("errors", { range: [0, 25], better: "lower" }),
      echo("length", { range: [-2, 2], better: { near: 0 } }),
      echo("unbounded", {}),
    ],
  },
);

/** Rows with ids, whose responses are these scores. */
export const scoring = (scores: unknown[]) => scores.map((score, id) => ({ id, response: String(score) }));

export const times = <T>(length: number, make: (i: number) => T) => Array.from({ length }, (_, i) => make(i));

/** Real results from the real stages, in memory. */
export function results() {
  const staged = stages({ settings });
  const { runtime, drop, drain, latest } = staged;
  let count = 0;

  async function evaluate(
    rows: unknown[] | string,
    spec: object = { metrics: ["quality"] },
    name = `${count++}/d.jsonl`,
  ) {
    await runtime.clock.advance(1);
    await runtime.bucket("inbox").write(name.replace(/\.\w+$/, ".evalweir.json"), JSON.stringify(spec));
    await drop(name, typeof rows === "string" ? rows : jsonl(rows));
    await drain();
    return latest(name);
  }

  const stored = async (...args: Parameters<typeof evaluate>) =>
    findResult(runtime, (await evaluate(...args)).run.id);

  async function compare(datasets: (unknown[] | string)[], spec?: object, options?: CompareRunsOptions) {
    const ids: string[] = [];
    for (const rows of datasets) ids.push((await evaluate(rows, spec)).run.id);
    const comparison = await compareRuns(runtime, ids, options);
    return { comparison, ...comparison.candidates[0]! };
  }

  return { ...staged, evaluate, stored, compare };
}
