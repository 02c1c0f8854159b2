/** Translates Vertex AI's metric specs into entries of a spec. */
import { variablesOf } from "../dataset/rows/template.ts";
import type { MetricEntry } from "../spec/spec.ts";
import { judgeOptionsOf } from "./autorater.ts";
import { invalid } from "./errors.ts";
import type { FixedJudge } from "./fixed-judges.ts";
import { enumName, type ProtoMessage } from "./proto-message.ts";

/**
 * Unknown fields become the metric's options, so a misspelt one is refused and one such as `tokenizer` works.
 */
export type Translate = (spec: ProtoMessage, autorater: ProtoMessage) => MetricEntry;

/** By `rougeType` in lower case, which is how one client sends it. */
const ROUGE_METRICS = new Map([
  ...[1, 2, 3, 4, 5, 6, 7, 8, 9].map((order) => [`rouge${order}`, `rouge_${order}`] as const),
  ["rougel", "rouge_l"],
  ["rougelsum", "rouge_l_sum"],
]);

export function computed(metric: string): Translate {
  return (spec) => {
    // Vertex documents no effect of this field.
    const { use_strict_string_match: _, ...options } = spec.options();
    return { ...options, metric };
  };
}

export const bleu: Translate = (spec) => ({ use_effective_order: false, ...spec.options(), metric: "bleu" });

export const rouge: Translate = (spec) => {
  const { rouge_type: _, ...options } = spec.options();
  const metric = ROUGE_METRICS.get((spec.text("rougeType") || "rougeLsum").toLowerCase());
  if (!metric) throw invalid(`${spec.pathOf("rougeType")} must be rouge1 to rouge9, rougeL or rougeLsum`);
  return { ...options, metric };
};

/** `versions` stand in the order of their numbers on the wire. */
export function translation(metric: string, versions: (string | undefined)[]): Translate {
  return (spec) => {
    const version = enumName(spec.get("version"), versions, spec.pathOf("version"));
    return { ...spec.options(), metric, version };
  };
}

export const pointwise: Translate = (spec, autorater) =>
  named("pointwise", templateOptions(spec))(spec, autorater);

export const pairwise: Translate = (spec, autorater) => {
  const { candidate_response_field_name, baseline_response_field_name, ...options } = templateOptions(spec);
  // The SDK sends the dataset's column names here even when the template calls them something else.
  const variables = variablesOf(options.template).map(({ name }) => name);
  return {
    ...judgeOptionsOf(autorater),
    candidate_variable: variables.find((name) => name === candidate_response_field_name),
    baseline_variable: variables.find((name) => name === baseline_response_field_name),
    ...options,
    metric: "pairwise",
  };
};

export function fixedPointwise(judge: FixedJudge): Translate {
  return (spec, autorater) => {
    const { takesReference: _, ...definition } = judge;
    return named("pointwise", { ...definition, ...fixedOptions(judge, spec) })(spec, autorater);
  };
}

export function fixedPairwise(judge: FixedJudge): Translate {
  return (spec, autorater) => ({
    ...judgeOptionsOf(autorater),
    criteria: judge.criteria,
    ...fixedOptions(judge, spec),
    metric: "pairwise",
  });
}

/** A judge of one response, with these options and the autorater's. */
export function named(metric: string, options: Record<string, unknown> = {}): Translate {
  return (_spec, autorater) => {
    const { flip: _, ...judge } = judgeOptionsOf(autorater);
    return { ...judge, ...options, metric };
  };
}

function templateOptions(spec: ProtoMessage): { template: string } & Record<string, unknown> {
  const { metric_prompt_template: _, custom_output_format_config: __, ...options } = spec.options();
  return {
    ...options,
    template: spec.requireText("metricPromptTemplate"),
    system_instruction: spec.text("systemInstruction") || undefined,
    raw_output: spec.message("customOutputFormatConfig").get("returnRawOutput"),
  };
}

function fixedOptions(
  { input_variables, takesReference }: FixedJudge,
  spec: ProtoMessage,
): Record<string, unknown> {
  const { version: _, ...options } = spec.options();
  if (!takesReference) return { ...options, input_variables };
  const { use_reference, ...others } = options;
  return { ...others, input_variables: use_reference ? [...input_variables, "reference"] : input_variables };
}
