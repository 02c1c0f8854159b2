/** The `comet` metric. */
import { z } from "zod";
import { defineMetric } from "../metric.ts";
import { plainName } from "./manifest.ts";
import { languageOptions, neuralMetric, weightsOption } from "./neural-metric.ts";

export const comet = defineMetric({
  name: "comet",
  description:
    "COMET-22's estimate of a translation's quality, from about 0 to 1; needs `evalweir prepare comet`.",
  options: z.strictObject({
    version: z.enum(["COMET_22_SRC_REF"]).default("COMET_22_SRC_REF"),
    model: plainName.default("comet").describe("The name of a prepared model."),
    weights: weightsOption,
    ...languageOptions,
  }),
  create: ({ version, model, weights }, context) =>
    neuralMetric(
      {
        metric: "comet",
        model,
        weights,
        // No range: the model is trained towards 0 to 1, but its authors do not clip it.
        inputs: ["source", "response", "reference"],
        signature: { version },
        async measure(texts, { encode, estimate }, signal) {
          const [source, response, reference] = await Promise.all([
            encode(texts.source, signal),
            encode(texts.response, signal),
            encode(texts.reference, signal),
          ]);
          const vectors = { source: source.vector, response: response.vector, reference: reference.vector };
          const truncated = source.truncated || response.truncated || reference.truncated;
          return { score: await estimate!(vectors, signal), truncated };
        },
      },
      context,
    ),
});
