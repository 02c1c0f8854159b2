/** The spec's generation settings, and the check of the keys that they pass straight to a server. */
import { z } from "zod";
import { Refusal } from "../util/errors.ts";

/** What is left out is up to the model. */
export const generationSettings = z.strictObject({
  temperature: z.number().min(0).max(2).optional(),
  top_p: z.number().min(0).max(1).optional(),
  top_k: z.int().positive().optional(),
  max_output_tokens: z.int().positive().optional().describe("Thinking counts against it too."),
  stop_sequences: z.array(z.string().min(1)).optional(),
  seed: z.int().optional(),
  presence_penalty: z.number().min(-2).max(2).optional(),
  frequency_penalty: z.number().min(-2).max(2).optional(),
  thinking_level: z.enum(["none", "minimal", "low", "medium", "high", "xhigh", "max"]).optional(),
  extra_body: z
    .record(z.string(), z.unknown())
    .optional()
    .describe("A server's own keys, which are added to the request as they are."),
});

export type GenerationSettings = z.output<typeof generationSettings>;

/**
 * The keys of `extra_body` that any spec may use. Other keys could make a gateway call another address or model
 * (`api_base`, `models`), or spend past the budget (`n`), so the machine's settings must allow them.
 */
export const SAFE_EXTRA_KEYS = [
  "chat_template_kwargs",
  "enable_thinking",
  "logit_bias",
  "min_p",
  "parallel_tool_calls",
  "provider",
  "reasoning",
  "repeat_penalty",
  "repetition_penalty",
  "safetySettings",
  "thinking",
  "tool_choice",
  "toolConfig",
  "verbosity",
];

export function checkExtraKeys(generation: GenerationSettings | undefined, allowed: string[]): void {
  const key = Object.keys(generation?.extra_body ?? {}).find((each) => !allowed.includes(each));
  if (key === undefined) return;
  throw new Refusal(
    "bad_spec",
    `generation.extra_body: ${JSON.stringify(key)} is not allowed here. Add it to EVALWEIR_EXTRA_BODY_KEYS if it is safe for any spec to set. Allowed now: ${allowed.join(", ")}.`,
  );
}
