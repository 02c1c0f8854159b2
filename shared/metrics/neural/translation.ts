/** The `comet` and `metricx` metrics, which score translations with a prepared model. */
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

const INPUTS = {
  METRICX_24_SRC_REF: ["source", "response", "reference"],
  METRICX_24_SRC: ["source", "response"],
  METRICX_24_REF: ["response", "reference"],
};

export const metricx = defineMetric({
  name: "metricx",
  description:
    "MetricX-24's error score for a translation, from 0 (best) to 25; needs `evalweir prepare metricx`.",
  options: z.strictObject({
    version: z.enum(["METRICX_24_SRC_REF", "METRICX_24_SRC", "METRICX_24_REF"]).default("METRICX_24_SRC_REF"),
    model: plainName.default("metricx").describe("The name of a prepared model."),
    weights: weightsOption,
    ...languageOptions,
  }),
  create: ({ version, model, weights }, context) =>
    neuralMetric(
      {
        metric: "metricx",
        model,
        weights,
        inputs: INPUTS[version],
        range: [0, 25],
        better: "lower",
        signature: { version },
        async measure({ source, response, reference }, { encode }, signal) {
          // The format used in training: "source:" appears even without a source, but "reference:" only with a
          // reference.
          const ending = version === "METRICX_24_SRC" ? "" : ` reference: ${reference}`;
          const { vector, truncated } = await encode(
            `source: ${source} candidate: ${response}${ending}`,
            signal,
          );
          return { score: vector[0]!, truncated };
        },
      },
      context,
    ),
});
