/** Writes the result of a matrix: the comparison of its variants, and which one to ship. */
import { ObjectNotFound } from "../../ports/bucket.ts";
import { choiceOf } from "../../results/compare/choice.ts";
import { compareResults } from "../../results/compare/compare.ts";
import type { Comparison, MatrixResult } from "../../results/compare/comparison.ts";
import { MATRIX_FILE, REPORT_FILE } from "../../results/files.ts";
import type { FoundResult } from "../../results/folder.ts";
import type { GateResult, Summary } from "../../results/summary.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { type Cause, causeOf, Refusal } from "../../util/errors.ts";
import { renderPage } from "../../web/document.ts";
import { reportPage } from "../../web/report.ts";
import { MAX_FAILURES } from "../delivery.ts";
import { folderOfRun, type Run } from "../run.ts";
import { variantRunsOf } from "../store.ts";
import { summarize } from "../summary.ts";

/** Safe to repeat, since the variants' results no longer change. */
export async function writeMatrix(runtime: Runtime, run: Run): Promise<Summary> {
  // After the last try, the matrix ends as `stalled`, without its variants.
  const results = run.step!.failures >= MAX_FAILURES ? [] : await resultsOf(runtime, run);
  const { comparison, error } = await compareVariants(runtime, run, results);
  const runs = results.map(({ summary }) => summary);
  const choice = choiceOf(runs, comparison);
  const own = summarize(runtime, { ...run, phase: "done", stop: run.stop ?? error }, undefined);
  const summary: Summary = {
    ...own,
    matrix: { ...own.matrix!, choice },
    gate: gateOfMatrix(runs, choice.ship),
  };

  const folder = folderOfRun(runtime, run);
  const matrix: MatrixResult = { runs, comparison, choice };
  await folder.write(MATRIX_FILE, `${JSON.stringify(matrix, null, 2)}\n`);
  await folder.write(
    REPORT_FILE,
    renderPage(
      comparison ? { kind: "comparison", comparison, choice } : reportPage(summary, [], { lines: [] }),
    ),
  );
  await folder.writeSummary(summary, { ifGeneration: null });
  return (await folder.readSummary()) ?? summary;
}

async function resultsOf(runtime: Runtime, parent: Run): Promise<FoundResult[]> {
  return Array.fromAsync(await variantRunsOf(runtime.store, parent), async (run) => {
    const result = run && (await folderOfRun(runtime, run).open());
    if (!result) throw new ObjectNotFound(`the result of a variant of run ${parent.id} is gone`);
    return result;
  });
}

async function compareVariants(
  { settings }: Runtime,
  { spec }: Run,
  results: FoundResult[],
): Promise<{ comparison: Comparison | null; error?: Cause }> {
  const scored = results.filter(({ summary }) =>
    Object.values(summary.statistics).some(({ scored }) => scored > 0),
  );
  if (scored.length < 2) return { comparison: null };
  // Lost rows count only against candidates, so the baseline is the first variant that lost fewest.
  const baseline = scored.reduce((best, next) =>
    next.summary.run.failed_rows < best.summary.run.failed_rows ? next : best,
  );
  try {
    const options = { pairBy: spec.gate?.pair_by, groupBy: spec.gate?.group_by };
    const ordered = [baseline, ...scored.filter((result) => result !== baseline)];
    return { comparison: await compareResults(ordered, settings, options) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { comparison: null, error: causeOf(error) };
  }
}

/** A matrix passes its gate only if it has a variant to ship, which has passed its own. */
function gateOfMatrix(runs: Summary[], ship: string | null): GateResult | undefined {
  const gates = runs.flatMap(({ gate }) => gate ?? []);
  if (ship !== null) return runs.find(({ run }) => run.id === ship)!.gate;
  if (gates.length === 0) return undefined;
  if (gates.every(({ passed }) => !passed)) return gates[0];
  return {
    passed: false,
    checks: [{ metric: "matrix", rule: "finished", passed: false, detail: "no variant could be chosen" }],
  };
}
