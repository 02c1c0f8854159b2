/** The spec's keys for inference, and the responses that they ask to be generated. */
import { z } from "zod";
import type { ColumnMap } from "../dataset/rows/lookup.ts";
import { generationSettings } from "../models/generation.ts";
import { rpmOption } from "../models/model.ts";
import { Refusal } from "../util/errors.ts";

const tool = z.strictObject({
  name: z.string().min(1),
  description: z.string().optional(),
  parameters: z.record(z.string(), z.unknown()).optional(),
});

const target = z.object({
  model: z.string().min(1).optional().describe("The model that generates the response."),
  prompt_template: z.string().min(1).optional().describe("Builds the prompt from the row's {columns}."),
  system_instruction: z.string().optional(),
  generation: generationSettings.optional(),
  tools: z.array(tool).optional(),
  rpm: rpmOption,
});

/** A `baseline_` key that is left out has the value of the key without that prefix. */
export const inferenceShape = {
  ...target.shape,
  baseline_model: target.shape.model,
  baseline_prompt_template: target.shape.prompt_template,
  baseline_system_instruction: target.shape.system_instruction,
  baseline_generation: target.shape.generation,
  baseline_tools: target.shape.tools,
  baseline_rpm: target.shape.rpm,
};

export type InferenceSpec = z.output<z.ZodObject<typeof inferenceShape>> & {
  columns?: ColumnMap;
  group_by?: string;
  metrics?: { metric: string }[];
};

/** A response to generate, the candidate's or the baseline's, with its model and settings. */
export interface InferenceTarget extends z.output<typeof target> {
  model: string;
  /** The column of the response. */
  column: string;
  /** The prefix of its other columns, such as latency and token counts. */
  prefix: string;
  /** The keys of the spec's `columns`, which a `custom:` model is given too. */
  mappedColumns: string[];
  /** Whether the row gets the response's cost, which only the `cost` metric reads. */
  recordsCost: boolean;
}

/** True for a `custom:` or `http:` model. It gets the whole row, so it needs no prompt, and only it can report a trajectory. */
export function isOwnModel({ model }: Pick<InferenceTarget, "model">): boolean {
  return /^(custom|http):/.test(model);
}

export function inferenceTargets(spec: InferenceSpec): InferenceTarget[] {
  const keys = target.keyof().options;
  const candidate = {
    ...target.parse(spec),
    mappedColumns: Object.keys(spec.columns ?? {}),
    recordsCost: spec.metrics?.some(({ metric }) => metric === "cost") ?? false,
  };
  const changed = keys.filter((key) => spec[`baseline_${key}`] !== undefined);
  const baseline = {
    ...candidate,
    ...Object.fromEntries(changed.map((key) => [key, spec[`baseline_${key}`]])),
  };

  if (baseline.model === undefined) {
    const [unused] = [
      ...changed.map((key) => `baseline_${key}`),
      ...keys.filter((key) => key !== "prompt_template" && spec[key] !== undefined),
    ];
    if (unused === undefined) return [];
    throw new Refusal("bad_spec", `\`${unused}\` is for generating responses: add a model, or remove it.`);
  }

  const targets: InferenceTarget[] = [];
  if (candidate.model !== undefined) {
    targets.push({ ...candidate, model: candidate.model, column: "response", prefix: "" });
  }
  if (changed.length > 0) {
    targets.push({
      ...baseline,
      model: baseline.model,
      column: "baseline_model_response",
      prefix: "baseline_",
    });
  }
  return targets;
}
