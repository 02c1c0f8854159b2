/** The interface that every metric implements, and the outcomes that it can give a row. */
import type { z } from "zod";
import type { Row } from "../dataset/rows/row.ts";
import type { Price } from "../models/budget/prices.ts";
import type { Models, PlannedCall } from "../models/model.ts";
import type { Bucket } from "../ports/bucket.ts";
import type { QuantileSketch } from "../stats/quantiles.ts";
import type { Env } from "../util/variables.ts";
import type { JudgeDefaults } from "./judge/defaults.ts";

/** The details that built-in metrics may give. `Scored` takes no other, so a rerun knows all that it must drop. */
const DETAILS = [
  "explanation",
  "raw_output",
  "truncated",
  "per_rubric_result",
  "pairwise_choice",
  "baseline_first",
  "candidate_first",
  "extracted",
  "wrong_fields",
  "claims",
  "relevant",
  "sound",
  "missing",
] as const;

/** What the built-in metrics write behind `NAME/`. */
export const METRIC_COLUMNS: readonly string[] = ["score", "status", "reason", ...DETAILS];

/** A custom metric's own keys are not known in advance. */
export type Details = Partial<Record<(typeof DETAILS)[number], unknown>>;

export interface Scored {
  status: "scored";
  score: number;
  /** More table columns: `{ explanation }` becomes `NAME/explanation`. */
  details?: Details;
  /** Summed over the rows, element by element. The array must not be reused for another row. */
  counts?: readonly number[];
  /** Rows are counted by this value, or by each of these. */
  category?: string | readonly string[];
}

export interface NotApplicable {
  status: "not_applicable";
  reason: string;
  details?: Details;
}

export interface Failed {
  status: "failed";
  /** Only names columns of an earlier result, which the table drops. */
  details?: Record<string, undefined>;
  code: string;
  detail: string;
}

export type Outcome = Scored | NotApplicable | Failed;

/** What a metric returns; a bare number is a score. To fail the row, throw a `RowFailure`. */
export type MetricResult = number | Scored | NotApplicable;

/** The sums over the scored rows of a run, a slice or a window. */
export interface Sums {
  scored: number;
  counts: readonly number[];
  /** Null when there were more than `MAX_CATEGORIES`. */
  categories: ReadonlyMap<string, number> | null;
  /** How many groups the summary describes in this way, such as all of its slices. Large figures must shrink by it. */
  copies?: number;
  /** The scores, for a metric with `hasQuantiles`. */
  sketch?: QuantileSketch;
}

export interface Extras {
  /** More `summary_metrics`: `{ macro_f1 }` becomes `NAME/macro_f1`. */
  summary?: Record<string, number | null>;
  /** More keys under `statistics.NAME`. */
  statistics?: Record<string, unknown>;
}

export type Direction = "higher" | "lower" | { near: number };

interface MetricBase {
  /** The columns that every row must have. */
  inputs: readonly string[];
  /** Columns of which every row must have at least one. */
  eitherInput?: readonly string[];
  /** Left out when any finite number is a score. */
  range?: readonly [number, number];
  /** Default: higher. */
  better?: Direction;
  /** Everything besides the row that can change a score. Runs are comparable only if this is equal. */
  signature: Record<string, unknown>;
  /** The hash of the settings module, if the metric comes from there and has no version of its own. */
  moduleHash?: string;
  /** The corpus-level score, from summed `counts`. */
  corpus?(counts: readonly number[]): number;
  /** Its scores are never negative, and `summarize` needs their quantiles. */
  hasQuantiles?: true;
  summarize?(sums: Sums): Extras;
  /** The prompt, for `evalweir metrics NAME`. */
  template?: string;
}

/** A synchronous metric that uses only CPU. All computed metrics score one row before any sees the next. */
export interface ComputedMetric extends MetricBase {
  kind: "computed";
  score(row: Row): MetricResult;
  /** Throws a `Refusal` if the dataset's first rows show that no row can be scored. */
  checkRows?(rows: Row[]): void;
}

export interface Services {
  models: Models;
  bucket(name: string): Bucket;
  signal: AbortSignal;
  /** The run or the monitor that the rows belong to. */
  account?: string;
}

/**
 * A metric that waits for a remote `model`, an in-process `neural` one, or the user's `custom` code. All rows of a
 * batch start at once. An error that is neither a `RowFailure` nor a `Refusal` makes the batch run again.
 */
export interface AsyncMetric extends MetricBase {
  kind: "model" | "neural" | "custom";
  score(row: Row, services: Services): Promise<MetricResult>;
  plannedCalls?(row: Row): PlannedCall[];
  /** Throws a `Refusal` if the metric cannot work here, before any row is scored. */
  check?(services: Pick<Services, "bucket">): Promise<void>;
  /** Returns options that pin the run to what is installed now, such as a model's weights. */
  pin?(services: Pick<Services, "bucket">): Promise<Record<string, unknown>>;
}

export type Metric = ComputedMetric | AsyncMetric;

export interface MetricContext {
  /** The name that the result will use. */
  name: string;
  judge: JudgeDefaults & { model: string };
  /** The keys of the spec's `columns`. */
  mappedColumns?: readonly string[];
  /** The deployment's settings for metrics, by their environment variable. */
  env: Env;
  /** The model that generates the response. `isOwn` if it is the user's own code. */
  generator?: { model: string; isOwn: boolean };
  priceOf?: (model: string) => Price | undefined;
}

export interface MetricDefinition<Options extends z.ZodObject = z.ZodObject> {
  name: string;
  /** One line, for `evalweir metrics`. */
  description: string;
  /** A `z.strictObject`, with a default or a description for each option. */
  options: Options;
  /** Throws a `Refusal` with the code `bad_spec` for options that make no sense together. */
  create(options: z.output<Options>, context: MetricContext): Metric;
}

export function defineMetric<Options extends z.ZodObject>(
  definition: MetricDefinition<Options>,
): MetricDefinition<Options> {
  return definition;
}

/** Maps a score so that higher is worse, whatever the metric's direction. */
export function badnessOf(score: number, better: Direction): number {
  if (typeof better === "object") return Math.abs(score - better.near);
  return better === "higher" ? -score : score;
}

/** What a result needs to know of a metric. Plain JSON. */
export interface MetricInfo {
  name: string;
  signature: string;
  range?: readonly [number, number];
  better: Direction;
  hasQuantiles?: true;
  /** Runs that both have one are comparable only if it is equal. It is apart from the signature, as older results lack it. */
  module_hash?: string;
}

export function infoOf({ name, signature, range, better, hasQuantiles }: MetricInfo): MetricInfo {
  return { name, signature, range, better, hasQuantiles };
}
