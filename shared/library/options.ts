/** The types of the arguments of `EvalTask` and `evaluate`. */
import type { CustomModel } from "../models/settings.ts";
import type { Matrix } from "../spec/matrix.ts";
import type { MetricEntry, Spec } from "../spec/spec.ts";
import type { CustomMetric } from "./custom-metric.ts";
import type { Dataset } from "./dataset.ts";
import type { BuiltInMetric } from "./metrics.ts";
import type { TableRow } from "./result.ts";
import type { CamelCased } from "./spelling.ts";

/** Your own code in place of a model. It returns text, or an object with `response` and what led to it. */
export type ModelFunction = (
  prompt: string,
  context: Parameters<CustomModel>[1] & { row: TableRow },
) => ReturnType<CustomModel>;

/** A metric's name, an instance of a metric class, or an entry as a spec writes it. */
export type TaskMetric = string | BuiltInMetric | CustomMetric | MetricEntry;

export interface Progress {
  runId: string;
  rows: number;
  /** An estimate at first; undefined until the dataset has been checked. */
  totalRows: number | undefined;
}

type SpecKeys = Omit<
  Spec,
  "metrics" | "model" | "baseline_model" | "run" | "columns" | "trigger" | "monitor" | "matrix"
>;

/** Each may be given to the task, or to `evaluate`, which wins. Those not listed here are the spec's keys. */
export interface EvalOptions extends CamelCased<SpecKeys> {
  /** Left out, they follow from the columns, and cost nothing. */
  metrics?: readonly TaskMetric[];
  /** Our name for a column, and the dataset's name or path for it. */
  metricColumnMapping?: Record<string, string>;
  responseColumnName?: string;
  baselineModelResponseColumnName?: string;
  /** Generates `response`: a Gemini model id, `openai:NAME` or a function. */
  model?: string | ModelFunction;
  /** Another name for `model`. */
  runnable?: ModelFunction;
  baselineModel?: string | ModelFunction;
  /** Runs every combination, and compares them. Its keys are spelt as in a spec, or in camelCase. */
  matrix?: Omit<Matrix & CamelCased<Matrix>, "model"> & { model?: (string | ModelFunction)[] };
  /** This run's name within the experiment. */
  experimentRun?: string;
  /** Another name for `experimentRun`. */
  experimentRunName?: string;
  /** The most calls a second to the judge. Left out, its quota is found by trying. */
  evaluationServiceQps?: number;
  /** For how many seconds a model may refuse every call before the run stops. */
  retryTimeout?: number;
  /** False asks the judge again, even where an earlier run has. */
  cache?: boolean;
  /** The folder of the results and the cache. Default: `EVALWEIR_HOME`, else `.evalweir`. */
  home?: string;
  /** Keys, addresses and settings, laid over `process.env`. */
  env?: Readonly<Record<string, string | undefined>>;
  onProgress?: (progress: Progress) => void;
  /** Cancels the run. `evaluate` then rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface EvalTaskOptions extends EvalOptions {
  dataset: Dataset;
}
