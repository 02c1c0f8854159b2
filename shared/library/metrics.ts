/** The library's classes for built-in metrics that take options. */
import type { MetricEntry } from "../spec/spec.ts";
import { snakeCased } from "./spelling.ts";

export interface Named {
  /** The name in the result, for a task that has the same metric twice. */
  name?: string;
}

/** One entry of a spec's `metrics`. Its options are checked when a task is evaluated. */
export abstract class BuiltInMetric {
  readonly entry: MetricEntry;

  constructor(metric: string, options: object) {
    this.entry = { ...snakeCased(options), metric };
  }
}

export interface RougeOptions extends Named {
  rougeType?: `rouge${1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | "L" | "Lsum"}`;
  useStemmer?: boolean;
  splitSummaries?: boolean;
  tokenizer?: "unicode" | "ascii";
}

/** Any kind of ROUGE, under the name `rouge`. */
export class Rouge extends BuiltInMetric {
  constructor(options: RougeOptions = {}) {
    super("rouge", options);
  }
}

export interface TranslationOptions<Version> extends Named {
  version?: Version;
  sourceLanguage?: string;
  targetLanguage?: string;
  /** The name of a prepared model. */
  model?: string;
  /** Refuses a model that has other weights, as a signature names them. */
  weights?: string;
}

/** A translation's quality, from about 0 to 1. Needs `evalweir prepare comet`. */
export class Comet extends BuiltInMetric {
  constructor(options: TranslationOptions<"COMET_22_SRC_REF"> = {}) {
    super("comet", options);
  }
}

/** A translation's errors, from 0 (best) to 25. Needs `evalweir prepare metricx`. */
export class MetricX extends BuiltInMetric {
  constructor(options: TranslationOptions<`METRICX_24_${"SRC_REF" | "SRC" | "REF"}`> = {}) {
    super("metricx", options);
  }
}

/** Whether the agent called that tool at all. */
export class TrajectorySingleToolUse extends BuiltInMetric {
  constructor(options: Named & { toolName: string }) {
    super("trajectory_single_tool_use", options);
  }
}
