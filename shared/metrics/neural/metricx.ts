/** The `metricx` metric. */
import { z } from "zod";
import { defineMetric } from "../metric.ts";
import { plainName } from "./manifest.ts";
import { languageOptions, neuralMetric, weightsOption } from "./neural-metric.ts";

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
