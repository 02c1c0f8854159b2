/** Builds a run's summary from its document and totals. */
import { addUsage, readUsage, rounded } from "../models/budget/usage.ts";
import { absentIfNotFound } from "../ports/bucket.ts";
import { figuresOf } from "../results/figures.ts";
import type { SummarizedMetric, Summary } from "../results/summary.ts";
import { cachedPlan, type Plan } from "../scoring/plan.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { declaresCases } from "../spec/spec.ts";
import type { CaseTotals } from "../stats/case-tally.ts";
import type { Totals } from "../stats/totals.ts";
import { isoTime } from "../util/clock.ts";
import { Refusal } from "../util/errors.ts";
import { readProgress } from "./progress.ts";
import { folderOfRun, loadTotals, progressOf, type Run, statusOf } from "./run.ts";

/** The written summary of a finished run, or the figures so far. */
export async function summaryOf(runtime: Runtime, run: Run): Promise<Summary> {
  // Look for the file from `finishedAt` on: the end is announced before the run is marked done.
  const written = run.finishedAt === undefined ? undefined : await folderOfRun(runtime, run).readSummary();
  if (written || run.phase === "done") return written ?? summarize(runtime, run, undefined);
  const totals = run.totals && (await loadTotals(runtime, run.totals).catch(absentIfNotFound));
  const accounts = (run.variants ?? [run]).map(({ id }) => readUsage(runtime.store, id));
  const usage = rounded((await Promise.all(accounts)).reduce(addUsage));
  const soFar = summarize(runtime, { ...run, usage }, totals);
  soFar.run.progress = await readProgress(runtime.store, run);
  // Cases are added up at the end, and an interval over rows would be too narrow.
  return declaresCases(run.spec) ? withoutIntervals(soFar) : soFar;
}

function withoutIntervals(summary: Summary): Summary {
  const slices = Object.values(summary.slices ?? {}).flatMap((groups) => Object.values(groups ?? {}));
  for (const { statistics } of [summary, ...slices])
    for (const metric of Object.values(statistics)) metric.ci95 = null;
  return summary;
}

export function summarize(
  runtime: Runtime,
  run: Run,
  totals: Totals | undefined,
  cases?: CaseTotals,
): Summary {
  const { spec, origin } = run;
  const { summary_metrics, ...figures } = figuresOf(
    totals ? metricsOf(runtime, run) : [],
    spec.slice_by ?? [],
    totals,
    cases && { ...cases, areDeclared: declaresCases(spec) },
  );
  return {
    summary_metrics: { ...summary_metrics, row_count: run.rows },
    metadata: { experiment: spec.experiment ?? null, experiment_run: spec.run ?? null },
    ...figures,
    ...(run.variants && { matrix: { variants: run.variants.map(({ id, name }) => ({ id, name })) } }),
    run: {
      format: run.format,
      id: run.id,
      status: statusOf(run),
      error: run.stop,
      usage: run.usage,
      failed_rows: run.failedRows,
      traces_left_out: run.frozen?.tracesLeftOut,
      sample: run.sampledFrom === undefined ? undefined : { rows: run.rows, of: run.sampledFrom },
      progress: run.phase === "done" ? undefined : progressOf(run),
      dataset: run.dataset,
      uploaded_at: isoTime(run.uploadedAt),
      output: folderOfRun(runtime, run).uri,
      attempt: run.attempt,
      request_id: origin.requestId,
      labels: origin.labels,
      started_at: isoTime(run.startedAt),
      finished_at: run.finishedAt === undefined ? undefined : isoTime(run.finishedAt),
      spec,
    },
  };
}

/** The metrics to summarize. A process that lacks the run's settings module can still show their means. */
function metricsOf(runtime: Runtime, run: Run): SummarizedMetric[] {
  try {
    return planOfRun(runtime, run).metrics;
  } catch (error) {
    if (error instanceof Refusal) return run.frozen!.metrics;
    throw error;
  }
}

/** The run's plan in this process. Refuses if a metric's signature or code has changed since the run was prepared. */
export function planOfRun(runtime: Runtime, run: Run): Plan {
  const plan = cachedPlan(runtime, "run", run.spec, run.id);
  const hasNewCode =
    run.frozen?.moduleHash !== undefined && run.frozen.moduleHash !== runtime.settings.moduleHash;
  const changed = run.frozen?.metrics.find(
    ({ signature }, i) =>
      signature !== plan.metrics[i]?.signature || (hasNewCode && plan.metrics[i].metric.kind === "custom"),
  );
  if (changed) {
    throw new Refusal(
      "metric_changed",
      `the metric ${changed.name} changed while the run lasted; run it again`,
    );
  }
  return plan;
}
