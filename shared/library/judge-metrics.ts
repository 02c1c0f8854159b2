/** The library's classes for judge metrics, and the prebuilt ones under the names of Vertex AI's SDK. */
import type { JudgeOptions } from "../metrics/judge/judge.ts";
import { qualities } from "../metrics/judge/qualities.ts";
import type { Direction } from "../metrics/metric.ts";
import { Refusal } from "../util/errors.ts";
import { didYouMean } from "../util/validate.ts";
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

export type ExampleName =
  | "COHERENCE"
  | "FLUENCY"
  | "SAFETY"
  | "GROUNDEDNESS"
  | "INSTRUCTION_FOLLOWING"
  | "VERBOSITY"
  | "TEXT_QUALITY"
  | "SUMMARIZATION_QUALITY"
  | "QUESTION_ANSWERING_QUALITY"
  | "MULTI_TURN_CHAT_QUALITY"
  | "MULTI_TURN_SAFETY";

/** The prebuilt judge metrics, and their prompts as a start for your own. */
export const MetricPromptTemplateExamples = {
  Pointwise: examplesOf(PointwiseMetric, ""),
  Pairwise: examplesOf(PairwiseMetric, "pairwise_"),
  getPromptTemplate,
  listExampleMetricNames,
};

function listExampleMetricNames(): string[] {
  return [...PREBUILT_TEMPLATES.keys()];
}

function getPromptTemplate(name: string): string {
  const template = PREBUILT_TEMPLATES.get(name);
  if (template !== undefined) return template;
  const hint = didYouMean(name, listExampleMetricNames());
  throw new Refusal("bad_spec", `there is no prebuilt metric ${JSON.stringify(name)}${hint}`);
}

function examplesOf<Metric>(
  Kind: new (options: JudgeMetricOptions) => Metric,
  prefix: string,
): Record<ExampleName, Metric> {
  const examples = qualities.map(({ name }) => [
    name.toUpperCase(),
    new Kind({ metric: prefix + name, metricPromptTemplate: getPromptTemplate(prefix + name) }),
  ]);
  return Object.fromEntries(examples) as Record<ExampleName, Metric>;
}
