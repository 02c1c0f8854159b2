/** Gathers the data of a run's page. Its rows come from the rows route. */
import { RESULT_FILE, SUMMARY_FILE } from "../results/files.ts";
import { folderOfRun } from "../runs/run.ts";
import type { Evaluations } from "../service/evaluations.ts";
import type { ComparisonPage, ReportPage } from "../web/page.ts";
import { reportPage } from "../web/report.ts";

/** It never reads the stored report, so no file in a bucket can become markup on this site. */
export async function runPage(evaluations: Evaluations, id: string): Promise<ReportPage | ComparisonPage> {
  const run = await evaluations.get(id);
  const matrix = await evaluations.matrix(run);
  if (matrix?.comparison) return { kind: "comparison", comparison: matrix.comparison, choice: matrix.choice };
  const page = reportPage(await evaluations.summary(run), run.firstReasons, { lines: [] });
  // A matrix, and a run that Vertex AI's SDK logged, have a summary and no table.
  const file = run.frozen && !run.variants ? RESULT_FILE : SUMMARY_FILE;
  const isGone = run.phase === "done" && !(await folderOfRun(evaluations.runtime, run).stat(file));
  return isGone ? { ...page, isGone } : page;
}
