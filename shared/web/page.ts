/** The data of each page: plain JSON that the server hands to the script in `browser/`. */
import type { Direction } from "../metrics/metric.ts";
import type { Comparison } from "../results/compare/comparison.ts";
import type { Choice, Figures, RunStatus, Summary } from "../results/summary.ts";
import type { FirstReason } from "../stats/first-reasons.ts";
import type { Interval, Range } from "../stats/interval.ts";
import type { Cause } from "../util/errors.ts";

export type Page =
  | ReportPage
  | ComparisonPage
  | RunsPage
  | ExperimentsPage
  | ExperimentPage
  | MonitorsPage
  | MonitorPage
  | ProblemPage;

export interface ReportPage {
  kind: "report";
  summary: Omit<Summary, "slices">;
  slices: SliceTable[];
  /** For each failure code, the first reason given. */
  firstReasons: FirstReason[];
  /** Parts of the summary for which there was no room. */
  leftOut: string[];
  /** Those that the file holds. A served page has none, and asks the server. */
  rows: ReportRows;
  /** True if the run has ended, and its result has since been removed. */
  isGone?: true;
}

export interface ReportRows {
  /** Lines of `metrics_table`, kept as text so that their numbers keep every digit. */
  lines: string[];
  /** The length to which texts were cut, if any were. */
  clippedAt?: number;
}

/** The answer of a rows route. */
export interface RowsAnswer {
  /** Rows of `metrics_table`, with their numbers as they were written. */
  rows: Record<string, unknown>[];
  /** Each row's place in the result, or among the chosen windows' rows, from 0. */
  positions: number[];
  /** For a monitor, the start of each row's window. */
  windows?: string[];
  /** How many rows match, on all pages. */
  total: number;
  /** The number of matching rows before the next page, if there is one. */
  next_page_token?: string;
}

export interface Estimate {
  mean: number | null;
  ci95: Interval | null;
  failed: number;
}

export interface SliceTable {
  column: string;
  /** How many values the column has; null if there were too many to count. */
  values: number | null;
  /** `estimates` are in the order of the summary's metrics. */
  groups: { value: string; rows: number; estimates: Estimate[] }[];
}

export interface ComparisonPage {
  kind: "comparison";
  comparison: Comparison;
  /** For a matrix. */
  choice?: Choice;
}

export interface RunLine {
  id: string;
  name: string | null;
  experiment: string | null;
  /** The first file. */
  dataset: string;
  requestId?: string;
  status: RunStatus;
  /** Its result's folder has been removed. */
  isGone: boolean;
  metrics: MetricEstimate[];
  /** From 0 to 1, while the run lasts. */
  progress?: number;
  errorCode?: string;
  rows: number;
  /** For a sampled run, the rows of its whole dataset. */
  sampledFrom?: number;
  failedRows: number;
  startedAt: number;
}

export interface RunsPage {
  kind: "runs";
  /** Newest first. */
  runs: RunLine[];
  /** The id after which the next page begins. */
  older?: string;
  search?: string;
  /** Where datasets are dropped. */
  inbox: string;
}

export interface ExperimentsPage {
  kind: "experiments";
  experiments: { name: string; runs: number; latest: RunLine }[];
  /** Set if only so many of the newest runs were looked at. */
  among?: number;
}

export interface MetricEstimate extends Estimate {
  name: string;
  signature: string;
  range: Range | null;
  better: Direction;
}

export interface ExperimentRun extends RunLine {
  /** Its dataset, judge and settings, as text. */
  setup: Record<string, string>;
  /** Runs with one number compare. -1 for a run without final scores. */
  group: number;
  gatePassed?: boolean;
}

export interface ExperimentPage extends Pick<RunsPage, "older" | "search"> {
  kind: "experiment";
  name: string;
  runs: ExperimentRun[];
}

export interface EventTotals {
  scored: number;
  failed: number;
  skipped: number;
  sampled_out: number;
  duplicates: number;
}

export interface MonitorLine {
  name: string;
  status: string;
  error?: Cause;
  events: EventTotals;
  last_event_at: string | null;
  open_alerts: number;
  /** Set while events wait for a model that fails. */
  waiting?: { since: string; code: string };
}

export interface MonitorsPage {
  kind: "monitors";
  monitors: MonitorLine[];
}

export interface MonitorPage extends MonitorLine {
  kind: "monitor";
  /** Failed events by code. */
  failures: Record<string, number>;
  /** Newest first, as are the alerts. */
  windows: {
    start: string;
    end: string;
    closed: boolean;
    erased: boolean;
    events: EventTotals;
    metrics: MetricEstimate[];
  }[];
  /** There are windows before these. */
  hasEarlier: boolean;
  /** Of the chosen window, or of these windows together, as are the slices and the reasons. */
  figures: Omit<Figures, "slices">;
  slices: SliceTable[];
  firstReasons: FirstReason[];
  /** The windows that those leave out, since an earlier spec scored them. */
  windowsLeftOut: number;
  mapping?: Summary["run"]["spec"]["columns"];
  alerts: {
    state: string;
    kind: string;
    metric?: string;
    message: string;
    opened_at: string;
    since?: string;
    resolved_at?: string;
    resolution?: "recovered" | "rule_changed";
    event_ids: string[];
  }[];
  /** What alerts hold a metric against; null while a baseline is being learned. */
  levels: { metric: string; label: "baseline" | "threshold"; value: number | null }[];
}

export interface ProblemPage {
  kind: "problem";
  message: string;
}
