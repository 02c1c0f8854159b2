/** The prebuilt judge metrics, which are `pointwise` and `pairwise` with their criteria filled in. */
import { defineMetric, type MetricDefinition } from "../metric.ts";
import { judgeOptions } from "./judge.ts";
import { flipOption, pairwise } from "./pairwise.ts";
import { pointwise } from "./pointwise.ts";
import { qualities, type Quality } from "./qualities.ts";

const pairwiseOptions = judgeOptions.extend({ flip: flipOption });

export const prebuiltMetrics: MetricDefinition[] = [
  ...qualities.map(asPointwise),
  ...qualities.map(asPairwise),
];

function asPointwise({ name, description, ...definition }: Quality): MetricDefinition {
  return defineMetric({
    name,
    description: `A judge rates ${description}.`,
    options: judgeOptions,
    create: (options, context) =>
      pointwise.create(pointwise.options.parse({ ...definition, ...options }), context),
  });
}

function asPairwise({ name, description, criteria, input_variables, show_steps }: Quality): MetricDefinition {
  return defineMetric({
    name: `pairwise_${name}`,
    description: `A judge compares the response with the baseline's: ${description}.`,
    options: pairwiseOptions,
    create: (options, context) =>
      pairwise.create(pairwise.options.parse({ criteria, input_variables, show_steps, ...options }), context),
  });
}
