/** The trajectory metrics, which compare all of an agent's tool calls with the reference's. */
import { z } from "zod";
import { type ComputedMetric, defineMetric, type MetricDefinition } from "../metric.ts";
import { callReader, type MatchOptions, matchOptions } from "./matching.ts";
import { ARGUMENT_RULES, callsOf, type ComparableCall } from "./read-calls.ts";

type Calls = readonly ComparableCall[];

const PREDICTED = "predicted_trajectory";
const REFERENCE = "reference_trajectory";

const repeatOptions = matchOptions.extend({
  count_repeats: z
    .boolean()
    .default(false)
    .describe("Pair calls one to one, so that a call made twice must also be expected twice."),
});

export const trajectoryMetrics: MetricDefinition[] = [
  defineMetric({
    name: "trajectory_exact_match",
    description: "Whether the agent made the reference's calls, in the same order, and no others.",
    options: matchOptions,
    create: (options) =>
      trajectoryMetric(options, (made, expected) =>
        Number(made.length === expected.length && isSubsequence(expected, made)),
      ),
  }),
  defineMetric({
    name: "trajectory_in_order_match",
    description: "Whether the agent made the reference's calls in order, with any others between.",
    options: matchOptions,
    create: (options) => trajectoryMetric(options, (made, expected) => Number(isSubsequence(expected, made))),
  }),
  defineMetric({
    name: "trajectory_any_order_match",
    description: "Whether the agent made all of the reference's calls, in any order.",
    options: repeatOptions,
    create: (options) =>
      trajectoryMetric(options, (made, expected) =>
        Number(countFound(expected, made, options.count_repeats) === expected.length),
      ),
  }),
  defineMetric({
    name: "trajectory_precision",
    description: "The share of the agent's calls that the reference has.",
    options: repeatOptions,
    create: (options) =>
      trajectoryMetric(options, (made, expected) => {
        // With no calls, precision is 1 only if none were expected.
        if (made.length === 0) return Number(expected.length === 0);
        return countFound(made, expected, options.count_repeats) / made.length;
      }),
  }),
  defineMetric({
    name: "trajectory_recall",
    description: "The share of the reference's calls that the agent made.",
    options: repeatOptions,
    create: (options) =>
      trajectoryMetric(options, (made, expected) =>
        expected.length === 0 ? 1 : countFound(expected, made, options.count_repeats) / expected.length,
      ),
  }),
  defineMetric({
    name: "trajectory_single_tool_use",
    description: "Whether the agent called a given tool at all. Needs no reference.",
    options: z.strictObject({ tool_name: z.string().min(1).describe("The tool to look for.") }),
    create: (options) => ({
      kind: "computed",
      inputs: [PREDICTED],
      range: [0, 1],
      signature: options,
      score: (row) => (callsOf(row, PREDICTED)?.some((call) => call.name === options.tool_name) ? 1 : 0),
    }),
  }),
];

function trajectoryMetric(
  options: MatchOptions & { count_repeats?: boolean },
  compare: (made: Calls, expected: Calls) => number,
): ComputedMetric {
  const reader = callReader(options);
  return {
    kind: "computed",
    inputs: [PREDICTED, REFERENCE],
    range: [0, 1],
    signature: { count_repeats: options.count_repeats, ...ARGUMENT_RULES, ...reader.signature },
    score(row): number {
      const made = reader.made(row, PREDICTED);
      const expected = reader.expected(row, REFERENCE);
      return made ? compare(made, expected) : 0;
    },
  };
}

function isSubsequence(expected: Calls, made: Calls): boolean {
  let next = 0;
  for (const call of made) {
    if (next < expected.length && call.identity === expected[next]?.identity) next++;
  }
  return next === expected.length;
}

/** How many of `calls` are in `pool`. With `useUp`, each call in the pool can match only once. */
function countFound(calls: Calls, pool: Calls, useUp: boolean): number {
  const left = new Map<string | undefined, number>();
  for (const { identity } of pool) left.set(identity, (left.get(identity) ?? 0) + 1);

  let found = 0;
  for (const { identity } of calls) {
    const count = left.get(identity);
    if (!count) continue;
    found++;
    if (useUp) left.set(identity, count - 1);
  }
  return found;
}
