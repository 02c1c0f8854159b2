/** The library's classes for judge metrics. */
import type { JudgeOptions } from "../metrics/judge/judge.ts";
import type { Direction } from "../metrics/metric.ts";
import { BuiltInMetric } from "./metrics.ts";
import type { ModelFunction } from "./options.ts";
import type { CamelCased } from "./spelling.ts";
import { PREBUILT_TEMPLATES, PromptTemplate } from "./templates.ts";

export interface JudgeMetricOptions extends CamelCased<JudgeOptions> {
  /** Its name in the result. */
  metric: string;
  /** A whole prompt with `{column}` variables, or a template object. */
  metricPromptTemplate: string | PromptTemplate;
}

export interface PointwiseMetricOptions extends JudgeMetricOptions {
  /** Allows any number from the first to the second. */
  scale?: readonly [number, number];
  /** Allows only these numbers. */
  scores?: readonly number[];
  better?: Direction;
}

export interface PairwiseMetricOptions extends JudgeMetricOptions {
  /** Generates `baseline_model_response`. */
  baselineModel?: string | ModelFunction;
  /** Asks in both orders. Default: true. */
  flip?: boolean;
}

/** A judge rates each response. */
export class PointwiseMetric extends BuiltInMetric {
  constructor(options: PointwiseMetricOptions) {
    super(...entryOf("pointwise", options, Boolean(options.scale ?? options.scores ?? options.better)));
  }
}

/** A judge prefers the response or the baseline's. */
export class PairwiseMetric extends BuiltInMetric {
  readonly baselineModel: string | ModelFunction | undefined;

  constructor({ baselineModel, ...options }: PairwiseMetricOptions) {
    super(...entryOf("pairwise", options));
    this.baselineModel = baselineModel;
  }
}

function entryOf(
  kind: "pointwise" | "pairwise",
  { metric: name, metricPromptTemplate: template, ...options }: JudgeMetricOptions,
  hasOwnScale = false,
): [metric: string, options: object] {
  if (template instanceof PromptTemplate) return [kind, { name, ...template.fields, ...options }];
  // A prebuilt prompt selects its prebuilt metric. As a plain template, it would lose the check of its scale.
  const [prebuilt] = [...PREBUILT_TEMPLATES].find(([, text]) => text === template) ?? [];
  const isSame = prebuilt?.startsWith("pairwise_") === (kind === "pairwise") && !hasOwnScale;
  return isSame ? [prebuilt, { name, ...options }] : [kind, { name, template, ...options }];
}
