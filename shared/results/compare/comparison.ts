/** The types of a comparison: what `compare --json` prints, and what the comparison page shows. */
import type { Direction } from "../../metrics/metric.ts";
import type { Interval, Range } from "../../stats/interval.ts";
import type { Difference } from "../../stats/verdict.ts";
import type { Choice, GateResult, RunStatus, SampleSize, Summary } from "../summary.ts";

export interface Comparison {
  /** The baseline's run id. */
  baseline: string;
  /** The baseline, then the candidates in order. */
  runs: ComparedRun[];
  /** Every metric that was compared for some candidate. */
  metrics: Record<string, ComparedMetric>;
  /** `["id"]`, or the input columns by which rows were paired. */
  paired_by: string[];
  group_by: string | null;
  /** The number of verdicts that the `adjusted` intervals allow for. */
  comparisons: number;
  candidates: Candidate[];
  /** With a gate: whether every candidate passed. */
  gate?: { passed: boolean };
}

/** `matrix.json`, and what `run --json` prints for a matrix. */
export interface MatrixResult {
  /** The variants, in the matrix's order. */
  runs: Summary[];
  /** Null if fewer than two of them could be compared. */
  comparison: Comparison | null;
  choice: Choice;
}

export interface ComparedRun {
  id: string;
  /** The run's own name, else its id; unique within a comparison. */
  name: string;
  experiment: string | null;
  model: string | null;
  prompt_template: string | null;
  status: RunStatus;
  rows: number;
  sample?: SampleSize;
  /** Over all of the run's rows, paired or not. */
  metrics: Record<string, { mean: number | null; ci95: Interval | null; scored: number; failed: number }>;
}

export interface ComparedMetric {
  range: Range | null;
  better: Direction;
  /** Set for these two metrics, whatever their names, since they measure no quality. */
  measures?: "cost" | "latency";
  /**
   * Best first; `index` is the place in `runs`. A rank is 1 plus the number of runs that are clearly better,
   * so ties share one. Empty for a `--judge` metric, which sets each candidate against the baseline only.
   */
  ranking: Place[];
}

export interface Place {
  index: number;
  run: string;
  /** Null for a run that cannot be set against the others; `unranked` says why. */
  rank: number | null;
  unranked?: "rows lost" | "too few pairs" | "not compared";
}

export interface Candidate {
  /** The run's id. */
  run: string;
  paired: number;
  /** Rows that only one of the two runs has. */
  unpaired: { baseline: number; candidate: number };
  /** Set if the runs were paired by named columns, and seem to be of different datasets. */
  warning?: string;
  metrics: Record<string, MetricDifference>;
  not_compared: NotCompared[];
  gate?: GateResult;
}

export interface NotCompared {
  metric: string;
  code: "missing_metric" | "different_signature" | "different_version" | "no_scores";
  reason: string;
}

export interface PairedFigures {
  pairs: number;
  /** Over the paired rows. For a metric that is best near a target, the distances from it. */
  baseline: number;
  candidate: number;
  /** Candidate minus baseline. */
  difference: number;
  /** For this comparison alone. */
  ci95: Interval | null;
  /** Widened for the number of comparisons; the verdict follows this one. */
  adjusted: Interval | null;
  /** `incomplete` if the rows that the candidate lost could change it. */
  verdict: Difference["verdict"] | "incomplete";
  /** For an inconclusive verdict, about how many pairs in all would settle it. */
  rows_to_settle: number | null;
}

export interface MetricDifference extends PairedFigures {
  /** The number of independent pairs that the pairs amount to. */
  cases: number;
  /** Rows that the baseline scored, and the candidate failed or, if it stopped early, never reached. */
  lost: number;
  /** Pairs in which the candidate is better, level and worse. */
  wins: number;
  ties: number;
  losses: number;
  /** Failed rows, which these figures leave out and a gate does not. */
  failed: { baseline: number; candidate: number };
  /** Corpus BLEU or chrF, by a paired bootstrap; on a random sample of the pairs if there are many. */
  corpus?: PairedFigures & { sampled: boolean };
  /** For a `--judge` metric, the run that holds the judge's explanations. */
  judge_run?: string;
  /** The largest changes each way, largest first. `worse` starts with rows that the candidate failed. */
  changed: { worse: ChangedRow[]; better: ChangedRow[] };
  /** For each `slice_by` column that names no metric. */
  slices?: SliceDifferences[];
}

export interface SliceDifferences {
  column: string;
  /** How many slices have pairs. `groups` may hold fewer. */
  values: number;
  /** Worst first, by their worse and lost rows less their better ones. */
  groups: SliceDifference[];
}

/** The figures are null if the candidate lost all of the slice's rows. */
export interface SliceDifference extends Pick<
  MetricDifference,
  "ci95" | "wins" | "ties" | "losses" | "lost"
> {
  value: string;
  baseline: number | null;
  candidate: number | null;
  difference: number | null;
}

export type Change = "worse" | "better" | "level" | "lost";

export interface ChangedRow {
  id: string | null;
  /** The prompt before any template, else the source. */
  input: string | null;
  reference: string | null;
  baseline: ChangedSide;
  candidate: ChangedSide;
  /** Set if a text was cut, to so many characters. */
  cut_at?: number;
}

export interface ChangedSide {
  /** Null if the row failed. */
  score: number | null;
  response: string | null;
  /** The judge's, or why the row failed. */
  explanation: string | null;
}
