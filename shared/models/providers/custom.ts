/** The provider for `custom:` models, which are the user's own functions. */
import { randomUUID } from "node:crypto";
import { z } from "zod";
import { messageOf, Refusal, RowFailure } from "../../util/errors.ts";
import { readReply } from "../chat-messages.ts";
import type { ModelRequest } from "../model.ts";
import {
  type Answer,
  type Completion,
  type CustomModel,
  type Provider,
  reportedTokens,
  tokenCount,
} from "./provider.ts";

const customReply = z.object({
  response: z.string(),
  trajectory: z.array(z.unknown()).optional(),
  tool_calls: z.array(z.unknown()).default([]),
  context: z.unknown().optional(),
  retrieved_ids: z.unknown().optional(),
  retrievedIds: z.unknown().optional(),
  input_tokens: tokenCount,
  output_tokens: tokenCount,
  inputTokens: tokenCount,
  outputTokens: tokenCount,
});

const rateIds = new WeakMap<object, string>();

/**
 * Gives `model` the rate limit of the function `owner`, in place of its name's. The library calls every task's function
 * `custom:model`.
 */
export function withRateOf(owner: object, model: CustomModel): CustomModel {
  rateIds.set(
    model,
    rateIds.getOrInsertComputed(owner, () => randomUUID()),
  );
  return model;
}

export const custom: Provider = (sources, { name, id }) => {
  const model = Object.hasOwn(sources.custom, id) ? sources.custom[id] : undefined;
  if (!model) {
    const known = Object.keys(sources.custom).join(", ") || "none";
    throw new Refusal(
      "unknown_model",
      `${name} is not among the models of the settings module (${known}). Add it there, and name the module with --settings or EVALWEIR_SETTINGS.`,
    );
  }
  return {
    name,
    isOwn: true,
    rateId: rateIds.get(model),
    connect: async () => ({
      generate: (request, signal) => complete(model, request, signal),
      embed: () => Promise.reject(new Refusal("unknown_model", `${name} gives responses, not embeddings.`)),
    }),
  };
};

async function complete(
  model: CustomModel,
  { row = {}, messages, system }: ModelRequest,
  signal: AbortSignal,
): Promise<Answer<Completion>> {
  try {
    const result = await model(row, { messages, system, signal });
    if (typeof result === "string") return { value: { text: result, toolCalls: [] } };
    // Through JSON, so that a fresh reply equals a cached one.
    const { data } = customReply.safeParse(JSON.parse(JSON.stringify(result ?? null)));
    if (!data) {
      throw new Error(
        "the function must return text, or { response, trajectory?, tool_calls?, context?, retrieved_ids?, input_tokens?, output_tokens? }",
      );
    }
    const called = readReply({ tool_calls: data.tool_calls });
    const columns = {
      context: data.context,
      retrieved_ids: data.retrieved_ids ?? data.retrievedIds,
      input_tokens: data.input_tokens ?? data.inputTokens,
      output_tokens: data.output_tokens ?? data.outputTokens,
    };
    const tokens = reportedTokens(columns.input_tokens, columns.output_tokens);
    if (called instanceof RowFailure) return { value: called, tokens };
    return {
      value: { text: data.response, toolCalls: called.toolCalls, trajectory: data.trajectory, columns },
      tokens,
    };
  } catch (error) {
    return { value: new RowFailure("model_error", messageOf(error), { cause: error }) };
  }
}
