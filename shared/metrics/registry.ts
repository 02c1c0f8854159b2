/** The table of built-in metrics, by family. */
import { jsonMatch } from "./answers/json-match.ts";
import { numericMatch } from "./answers/numeric-match.ts";
import { classification } from "./checks/classification.ts";
import { column } from "./checks/column.ts";
import { contains } from "./checks/contains.ts";
import { http } from "./checks/http.ts";
import { jsonSchema, jsonValid } from "./checks/json.ts";
import { regex } from "./checks/regex.ts";
import { answerCorrectness } from "./judge/answer-correctness.ts";
import { contextRelevance } from "./judge/context-relevance.ts";
import { faithfulness } from "./judge/faithfulness.ts";
import { pairwise } from "./judge/pairwise.ts";
import { pointwise } from "./judge/pointwise.ts";
import { prebuiltMetrics } from "./judge/prebuilt.ts";
import { rubric } from "./judge/rubric.ts";
import { taskSuccess } from "./judge/task-success.ts";
import { toolUseQuality } from "./judge/tool-use-quality.ts";
import type { MetricDefinition } from "./metric.ts";
import { embeddingSimilarity } from "./neural/embedding-similarity.ts";
import { comet, metricx } from "./neural/translation.ts";
import { retrievalMetrics } from "./retrieval/retrieval.ts";
import { bleu } from "./text/bleu.ts";
import { chrf } from "./text/chrf.ts";
import { exactMatch } from "./text/exact-match.ts";
import { rougeMetrics } from "./text/rouge.ts";
import { tokenF1 } from "./text/token-f1.ts";
import { firstCallMetrics } from "./tools/first-call.ts";
import { trajectoryMetrics } from "./tools/trajectory.ts";
import { cost } from "./usage/cost.ts";
import { latency } from "./usage/latency.ts";

export const textMetrics: MetricDefinition[] = [exactMatch, tokenF1, bleu, chrf, ...rougeMetrics];

export const toolMetrics: MetricDefinition[] = [...firstCallMetrics, ...trajectoryMetrics];

const checkMetrics: MetricDefinition[] = [classification, contains, regex, jsonValid, jsonSchema, column];

export const judgeMetrics: MetricDefinition[] = [
  ...prebuiltMetrics,
  faithfulness,
  contextRelevance,
  answerCorrectness,
  taskSuccess,
  toolUseQuality,
  pointwise,
  pairwise,
  rubric,
];

export const neuralMetrics: MetricDefinition[] = [comet, metricx, embeddingSimilarity];

/** By family, as `evalweir metrics` lists them. */
export const metricFamilies: Record<string, MetricDefinition[]> = {
  text: textMetrics,
  answers: [numericMatch, jsonMatch],
  checks: [...checkMetrics, http],
  tools: toolMetrics,
  retrieval: retrievalMetrics,
  usage: [latency, cost],
  neural: neuralMetrics,
  judges: judgeMetrics,
};

export const builtInMetrics: readonly MetricDefinition[] = Object.values(metricFamilies).flat();
