/** The types of `summary.json`, and what its readers derive from it alike. */
import type { Direction, Metric, MetricInfo } from "../metrics/metric.ts";
import type { Usage } from "../models/model.ts";
import type { Spec } from "../spec/spec.ts";
import type { Difference } from "../stats/verdict.ts";
import type { Cause } from "../util/errors.ts";

/** The version of everything that is stored: results, and the documents of runs. */
export const FORMAT = 1;

export type RunStatus = "queued" | "running" | "succeeded" | "partial" | "failed" | "cancelled";

export interface MetricStatistics {
  scored: number;
  not_applicable: number;
  failed: number;
  /** Failed rows by code. */
  failures?: Record<string, number>;
  ci95: [number, number] | null;
  /** If the run has cases with several rows: how many cases have a score, and the mean's standard error over them. */
  cases?: number;
  standard_error?: number | null;
  /** Where the mean would lie had the failed rows scored lowest or highest. */
  bounds: [number, number] | null;
  corpus?: number | null;
  /** What the metric adds, such as a confusion matrix. */
  [extra: string]: unknown;
}

export interface DescribedStatistics extends MetricStatistics {
  signature: string;
  module_hash?: string;
  range: readonly [number, number] | null;
  better: Direction;
  /** `[score, rows]` in order of score. */
  distribution: [number, number][];
}

export interface Scores<Statistics = MetricStatistics> {
  summary_metrics: Record<string, number | null>;
  statistics: Record<string, Statistics>;
}

export interface Figures extends Scores<DescribedStatistics> {
  /** By column and value. Null for a column with too many values. */
  slices?: Record<string, Record<string, Scores> | null>;
}

/** The rows that a sampled run took, and the rows that it would have had without `sample`. */
export interface SampleSize {
  rows: number;
  of: number;
}

export interface RunInfo {
  format: number;
  id: string;
  status: RunStatus;
  error?: Cause;
  usage: Usage;
  /** Rows on which at least one metric failed. */
  failed_rows: number;
  /** For a dataset of traces, how many had no model call and so are no rows. */
  traces_left_out?: number;
  sample?: SampleSize;
  /** The share of the input that is done, while the run lasts. */
  progress?: number;
  dataset: string[];
  uploaded_at: string;
  /** The folder of `result.json`. */
  output: string;
  attempt: number;
  request_id?: string;
  labels?: Record<string, string>;
  started_at: string;
  finished_at?: string;
  spec: Spec;
}

export interface GateCheck {
  /** A metric, or for `require` one of its figures, such as `bleu/mean`. */
  metric: string;
  rule: "finished" | "require" | "not_worse" | "tolerate" | "max_drop";
  passed: boolean;
  /** If a run is a sample: whether every row would give the same outcome, at 95% confidence. */
  settled?: boolean;
  /** A sentence with the figures that decided it. */
  detail: string;
  /** For `not_worse` and `tolerate`, the same as numbers. */
  figures?: GateFigures;
}

export interface GateFigures {
  pairs: number;
  /** Rows that the candidate failed or lacks, which count here as the worst score. */
  at_worst: number;
  baseline: number;
  candidate: number;
  difference: number;
  /** The 95% interval, widened for this many `comparisons`. */
  adjusted: Difference["adjusted"];
  comparisons: number;
  verdict: Difference["verdict"];
  /** What decided the check, if the verdict did not. */
  remark?: string;
}

export interface GateResult {
  passed: boolean;
  /** The baseline's run id. */
  baseline?: string;
  /** Its run name, if it has one. */
  baseline_name?: string;
  /** With a `latest.json`, the run at which that series began. The run is held to it too. */
  series_start?: string;
  checks: GateCheck[];
  /** A warning that the two runs may be of different datasets. A comparison has it on the candidate instead. */
  warning?: string;
  /** Why the run could not be compared with its baseline. */
  error?: Cause;
}

/** Which variant of a matrix to ship. */
export interface Choice {
  /** Its run id. Null if none can be chosen. */
  ship: string | null;
  /** The run ids of those that are not clearly worse. */
  tied: string[];
  /** The same in sentences, one on each line, or why there is no choice. */
  text: string;
}

/** `summary.json`; `result.json` adds `metrics_table`. */
export interface Summary extends Figures {
  metadata: { experiment: string | null; experiment_run: string | null };
  gate?: GateResult;
  /** For the parent of a matrix, which has no figures of its own. It has a `choice` once it has ended. */
  matrix?: { variants: { id: string; name: string }[]; choice?: Choice };
  run: RunInfo;
}

/** A metric to summarize. Without `metric`, the figures that need its code are left out. */
export type SummarizedMetric = MetricInfo & { metric?: Pick<Metric, "corpus" | "summarize"> };

/** The end of a key of `summary_metrics` such as `reward/pass@4` or `reward/pass^4`. It captures K. */
export const PASS_RATE = /\/pass[@^]([1-9]\d*)$/;

/** Whether a figure is shown to people. Of a long series of pass@K, only some are. */
export function isShownFigure(key: string, figures: Scores["summary_metrics"]): boolean {
  const k = Number(PASS_RATE.exec(key)?.[1] ?? 0);
  return k <= 5 || k === 10 || k === 100 || !Object.hasOwn(figures, key.replace(/\d+$/, String(k + 1)));
}

/** True if the run stopped early, or more rows failed than its spec allows. */
export function isIncomplete({ run, summary_metrics }: Summary): boolean {
  return (
    run.error !== undefined || run.failed_rows / (summary_metrics.row_count ?? 0) > (run.spec.max_failed ?? 0)
  );
}

/** A column's slices, the largest first. */
export function slicesBySize(groups: Record<string, Scores>): (Scores & { value: string; rows: number })[] {
  return Object.entries(groups)
    .map(([value, scores]) => ({ ...scores, value, rows: scores.summary_metrics.row_count! }))
    .sort((a, b) => b.rows - a.rows);
}
