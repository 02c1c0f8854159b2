import { isoTime } from "../clock.ts";
import { Refusal } from "../errors.ts";
import { readUsage } from "../models/usage.ts";
import { absentIfNotFound, readJson } from "../objects.ts";
import { figuresOf } from "../report/figures.ts";
import type { SummarizedMetric, Summary } from "../report/summary.ts";
import type { Totals } from "../stats/totals.ts";
import type { Pipeline } from "./pipeline.ts";
import { planOfRun } from "./run-plan.ts";
import { outputFolder, progressOf, type Run, statusOf } from "./run.ts";
import { unspill } from "./spill.ts";

/** The written summary of a finished run, or the figures so far. */
export async function summaryOf(pipeline: Pipeline, run: Run): Promise<Summary> {
  // The end is announced before the run is marked done, and whoever hears of it must find it.
  const written = run.finishedAt === undefined ? undefined : await writtenSummary(pipeline, run);
  if (written || run.phase === "done") return written ?? summarize(pipeline, run, undefined);
  const totals = run.totals && (await unspill(pipeline, run.totals).catch(absentIfNotFound));
  return summarize(pipeline, { ...run, usage: await readUsage(pipeline.store, run.id) }, totals);
}

export function writtenSummary(pipeline: Pipeline, run: Run): Promise<Summary | undefined> {
  const results = pipeline.bucket(pipeline.buckets.results);
  return readJson<Summary>(results, `${outputFolder(run)}summary.json`).catch(absentIfNotFound);
}

export function summarize(pipeline: Pipeline, run: Run, totals: Totals | undefined): Summary {
  const { spec, origin } = run;
  const { summary_metrics, ...figures } = figuresOf(
    totals ? metricsOf(pipeline, run) : [],
    spec.slice_by ?? [],
    totals,
  );
  return {
    summary_metrics: { ...summary_metrics, row_count: run.rows },
    metadata: { experiment: spec.experiment ?? null, experiment_run: spec.run ?? null },
    ...figures,
    run: {
      format: run.format,
      id: run.id,
      status: statusOf(run),
      error: run.stop,
      usage: run.usage,
      failed_rows: run.failedRows,
      progress: run.phase === "done" ? undefined : progressOf(run),
      dataset: run.dataset,
      uploaded_at: isoTime(run.uploadedAt),
      output: pipeline.bucket(pipeline.buckets.results).uri(outputFolder(run).slice(0, -1)),
      attempt: run.attempt,
      request_id: origin.requestId,
      labels: origin.labels,
      started_at: isoTime(run.startedAt),
      finished_at: run.finishedAt === undefined ? undefined : isoTime(run.finishedAt),
      spec,
    },
  };
}

/** A process without the run's settings module can still show its means. */
function metricsOf(pipeline: Pipeline, run: Run): SummarizedMetric[] {
  try {
    return planOfRun(run, pipeline.settings).metrics;
  } catch (error) {
    if (error instanceof Refusal) return run.frozen!.metrics;
    throw error;
  }
}
