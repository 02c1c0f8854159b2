/** The `embedding_similarity` metric, with a local or a remote model. */
import { z } from "zod";
import { type Rpm, rpmOption } from "../../models/model.ts";
import { Refusal, RowFailure } from "../../util/errors.ts";
import { type AsyncMetric, defineMetric, type MetricContext } from "../metric.ts";
import { plainName } from "./manifest.ts";
import { neuralMetric, textsOf, weightsOption } from "./neural-metric.ts";

const COMMON = { inputs: ["response", "reference"], range: [-1, 1] } as const;

export const embeddingSimilarity = defineMetric({
  name: "embedding_similarity",
  description: "The cosine of the embeddings of response and reference.",
  options: z.strictObject({
    model: z
      .string()
      .min(1)
      .default("gemini-embedding-001")
      .describe("A Gemini embedding model, `openai:NAME`, or `local:NAME` after `evalweir prepare NAME`."),
    weights: weightsOption,
    rpm: rpmOption.describe("The most requests a minute to a remote model."),
  }),
  create: ({ model, weights, rpm }, context) => {
    if (model.startsWith("local:")) return local(model.slice("local:".length), weights, context);
    if (weights !== undefined)
      throw new Refusal("bad_spec", `${context.name}: only a local: model has weights.`);
    return remote(model, rpm);
  },
});

function local(model: string, weights: string | undefined, context: MetricContext): AsyncMetric {
  const { error } = plainName.safeParse(model);
  if (error)
    throw new Refusal("bad_spec", `${context.name}: what follows local: ${error.issues[0]!.message}.`);
  return neuralMetric(
    {
      ...COMMON,
      metric: "embedding_similarity",
      model,
      weights,
      signature: { model: "local" },
      async measure({ response, reference }, { encode }, signal) {
        if (!response.trim()) return { score: 0, truncated: false };
        // sentence-transformers trims each text.
        const [a, b] = await Promise.all([encode(response.trim(), signal), encode(reference.trim(), signal)]);
        return { score: cosine(a.vector, b.vector), truncated: a.truncated || b.truncated };
      },
    },
    context,
  );
}

function remote(model: string, rpm: Rpm | undefined): AsyncMetric {
  /** The response and then its references. Empty if there is nothing to compare, since servers reject blank texts. */
  function textsToEmbed(variants: ReturnType<typeof textsOf>): string[] {
    if (!Array.isArray(variants) || !variants[0]!.response.trim()) return [];
    return [variants[0]!.response, ...variants.map(({ reference }) => reference)];
  }

  return {
    ...COMMON,
    kind: "model",
    signature: { model },
    plannedCalls: (row) =>
      textsToEmbed(textsOf(row, COMMON.inputs)).map((prompt) => ({
        model,
        prompt,
        times: 1,
        outputTokens: 0,
        rpm,
        isEmbedding: true,
      })),
    async score(row, { models }) {
      const variants = textsOf(row, COMMON.inputs);
      if (!Array.isArray(variants)) return variants;
      const [response, ...references] = await Promise.all(
        textsToEmbed(variants).map((text) => models.embed(model, text, { rpm })),
      );
      return response ? Math.max(...references.map((reference) => cosine(response, reference))) : 0;
    },
  };
}

function cosine(a: Float32Array, b: Float32Array): number {
  if (a.length !== b.length) {
    throw new RowFailure("bad_embedding", `the embeddings have ${a.length} and ${b.length} dimensions`);
  }
  let [ab, aa, bb] = [0, 0, 0];
  for (let i = 0; i < a.length; i++) {
    ab += a[i]! * b[i]!;
    aa += a[i]! ** 2;
    bb += b[i]! ** 2;
  }
  const value = ab / Math.sqrt(aa * bb);
  if (Number.isNaN(value)) throw new RowFailure("bad_embedding", "an embedding is zero or not a number");
  // Rounding can put the value just outside [-1, 1].
  return Math.min(1, Math.max(-1, value));
}
