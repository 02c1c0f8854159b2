/** The prebuilt judge metrics, under the names that Vertex AI's SDK gives them. */
import { qualities } from "../metrics/judge/qualities.ts";
import { Refusal } from "../util/errors.ts";
import { didYouMean } from "../util/validate.ts";
import { type JudgeMetricOptions, PairwiseMetric, PointwiseMetric } from "./judge-metrics.ts";
import { PREBUILT_TEMPLATES } from "./templates.ts";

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
