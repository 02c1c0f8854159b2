/** The provider for `custom:` models, which are the user's own functions. */
import { z } from "zod";
import { messageOf, Refusal, RowFailure } from "../../util/errors.ts";
import type { ModelRequest } from "../model.ts";
import type { Completion, CustomModel, Provider } from "./provider.ts";

const customReply = z.object({
  response: z.string(),
  trajectory: z.array(z.unknown()).optional(),
  tool_calls: z.array(z.object({ name: z.string(), arguments: z.unknown().default({}) })).default([]),
});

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
    connect: async () => ({
      generate: async (request, signal) => ({ value: await complete(model, request, signal) }),
      embed: () => Promise.reject(new Refusal("unknown_model", `${name} gives responses, not embeddings.`)),
    }),
  };
};

async function complete(
  model: CustomModel,
  { row = {}, messages, system }: ModelRequest,
  signal: AbortSignal,
): Promise<Completion | RowFailure> {
  try {
    const result = await model(row, { messages, system, signal });
    if (typeof result === "string") return { text: result, toolCalls: [] };
    // Through JSON, so that a fresh reply equals a cached one.
    const { data } = customReply.safeParse(JSON.parse(JSON.stringify(result ?? null)));
    if (!data) throw new Error("the function must return text, or { response, trajectory?, tool_calls? }");
    return { text: data.response, toolCalls: data.tool_calls, trajectory: data.trajectory };
  } catch (error) {
    return new RowFailure("model_error", messageOf(error), { cause: error });
  }
}
