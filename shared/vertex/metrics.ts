/** Translates the `Metric` message, which `evaluateDataset` and the `metrics` form of `evaluateInstances` share. */
import type { MetricEntry } from "../spec/spec.ts";
import { invalid, unimplemented } from "./errors.ts";
import { CORRECTNESS, qualityOf, TRAJECTORY_QUALITY } from "./fixed-judges.ts";
import { enumName, ProtoMessage } from "./proto-message.ts";
import * as specs from "./metric-specs.ts";

const NO_CODE = "evalweir never runs code from a request; make it a custom metric in the settings module";

const { takesReference: _, ...correctness } = CORRECTNESS;
const checklist = specs.named("rubric");
const textQuality = specs.named("rubric", { rubrics: Object.values(qualityOf("text_quality").criteria) });

/** By Vertex's name without its version. All score from 0 to 1, as the client counts a 1 as a pass. */
const PREDEFINED = new Map([
  ["general_quality", checklist],
  ["instruction_following", checklist],
  ["multi_turn_general_quality", checklist],
  ["text_quality", textQuality],
  ["multi_turn_text_quality", textQuality],
  ["grounding", specs.named("groundedness")],
  ["hallucination", specs.named("groundedness")],
  ["multi_turn_task_success", specs.named("task_success")],
  ["multi_turn_tool_use_quality", specs.named("tool_use_quality")],
  ["tool_use_quality", specs.named("tool_use_quality")],
  ["multi_turn_trajectory_quality", specs.named("pointwise", TRAJECTORY_QUALITY)],
  ["final_response_quality", checklist],
  ["final_response_reference_free", checklist],
  ["safety", specs.named("safety")],
  [
    "final_response_match",
    specs.named("pointwise", { ...correctness, input_variables: ["prompt?", "reference"] }),
  ],
]);

const COMPUTATIONS = new Map([
  ["EXACT_MATCH", specs.computed("exact_match")],
  ["BLEU", specs.bleu],
  ["ROUGE", specs.rouge],
]);

const SPECS = new Map<string, specs.Translate>([
  ["exactMatch", specs.computed("exact_match")],
  ["bleu", specs.bleu],
  ["rouge", specs.rouge],
  ["pointwiseMetric", specs.pointwise],
  ["pairwiseMetric", specs.pairwise],
  ["computationBasedMetric", computationBased],
  ["llmBasedMetric", llmBased],
  ["predefinedMetric", predefined],
]);

export function entryOf(metric: ProtoMessage, autorater: ProtoMessage): MetricEntry {
  const kind = metric.oneOf("Spec");
  if (kind === "customCodeExecution") throw unimplemented(NO_CODE);
  const translate = SPECS.get(kind);
  if (!translate) throw unimplemented(`evalweir does not offer ${metric.pathOf(`${kind}Spec`)}`);
  return translate(metric.message(`${kind}Spec`), autorater);
}

/** The name of the instance's group of rubrics that a metric asks for, if it names one. */
export function rubricGroupKeyOf(metric: ProtoMessage): string | undefined {
  const parameters = metric.message("predefinedMetricSpec").message("metricSpecParameters");
  return metric.message("llmBasedMetricSpec").text("rubricGroupKey") ?? parameters.text("rubricGroupKey");
}

function computationBased(spec: ProtoMessage, autorater: ProtoMessage): MetricEntry {
  const type = enumName(spec.get("type"), [...COMPUTATIONS.keys()], spec.pathOf("type"));
  if (!type) throw invalid(`${spec.pathOf("type")} is required`);
  return COMPUTATIONS.get(type)!(spec.message("parameters"), autorater);
}

function llmBased(spec: ProtoMessage, autorater: ProtoMessage): MetricEntry {
  if (spec.has("resultParserConfig")) throw unimplemented(NO_CODE);
  const lacking = ["rubricGenerationSpec", "predefinedRubricGenerationSpec"].find((name) => spec.has(name));
  if (lacking)
    throw unimplemented(`${spec.pathOf(lacking)} is not offered; call generateInstanceRubrics first`);
  const { judge_autorater_config, rubric_group_key: _, ...fields } = spec.options();
  const judge = judge_autorater_config ? spec.message("judgeAutoraterConfig") : autorater;
  return specs.pointwise(new ProtoMessage(fields, spec.path), judge);
}

function predefined(spec: ProtoMessage, autorater: ProtoMessage): MetricEntry {
  const name = spec.requireText("metricSpecName");
  const translate = PREDEFINED.get(name.replace(/_v\d+$/, ""));
  if (!translate) {
    const offered = [...PREDEFINED.keys()].join(", ");
    throw unimplemented(`evalweir does not offer the metric ${name.slice(0, 100)}; it has ${offered}`);
  }
  const parameters = spec.message("metricSpecParameters");
  const lacking = parameters.names().find((parameter) => parameter !== "rubricGroupKey");
  if (lacking) throw unimplemented(`${parameters.pathOf(lacking)} is not offered; write a prompt template`);
  return translate(spec, autorater);
}
