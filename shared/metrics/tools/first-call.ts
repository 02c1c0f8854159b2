/** The tool-call metrics, which compare a response's first call with the reference's. */
import { z } from "zod";
import type { Row } from "../../dataset/rows/row.ts";
import {
  type ComputedMetric,
  defineMetric,
  type MetricDefinition,
  type MetricResult,
  type NotApplicable,
} from "../metric.ts";
import { canonical } from "./canonical.ts";
import { ARGUMENT_RULES, callsOf, expectedCallsOf, type ComparableCall } from "./read-calls.ts";

const NO_CALL_EXPECTED: NotApplicable = { status: "not_applicable", reason: "the reference calls no tool" };

const shareOptions = z.strictObject({
  round: z.boolean().default(false).describe("Round each score to two decimals, as Vertex AI does."),
});

export const firstCallMetrics: MetricDefinition[] = [
  defineMetric({
    name: "tool_call_valid",
    description: "Whether the response's first tool call has a name and well-formed arguments.",
    options: z.strictObject({}),
    create: () => ({
      kind: "computed",
      inputs: ["response"],
      range: [0, 1],
      signature: {},
      score(row): MetricResult {
        if (row.get("reference") !== undefined) return compareFirstCalls(row, () => 1);
        return firstValidCall(row) ? 1 : 0;
      },
    }),
  }),
  defineMetric({
    name: "tool_name_match",
    description: "Whether the first tool call names the same tool as the reference's.",
    options: z.strictObject({}),
    create: () => firstCallMetric({}, (made, expected) => (made.name === expected.name ? 1 : 0)),
  }),
  defineMetric({
    name: "tool_parameter_key_match",
    description: "The share of the reference call's parameters that the first tool call names.",
    options: shareOptions,
    create: (options) => parameterShare(options, () => true),
  }),
  defineMetric({
    name: "tool_parameter_kv_match",
    description:
      "The share of the reference call's parameters that the first tool call gives the same value.",
    options: shareOptions,
    create: (options) => parameterShare(options, (a, b) => a === b || canonical(a) === canonical(b)),
  }),
];

function parameterShare(
  options: z.output<typeof shareOptions>,
  agree: (made: unknown, expected: unknown) => boolean,
): ComputedMetric {
  return firstCallMetric(
    { ...options, ...ARGUMENT_RULES },
    ({ parameters: made }, { parameters: expected }) => {
      const keys = Object.keys(expected);
      if (keys.length === 0) return Object.keys(made).length === 0 ? 1 : 0;
      const matched = keys.filter((key) => Object.hasOwn(made, key) && agree(made[key], expected[key]));
      const share = matched.length / keys.length;
      return options.round ? Number(share.toFixed(2)) : share;
    },
  );
}

type Comparison = (made: ComparableCall, expected: ComparableCall) => number;

function firstCallMetric(signature: Record<string, unknown>, compare: Comparison): ComputedMetric {
  return {
    kind: "computed",
    inputs: ["response", "reference"],
    range: [0, 1],
    signature,
    score: (row) => compareFirstCalls(row, compare),
  };
}

function compareFirstCalls(row: Row, compare: Comparison): MetricResult {
  const made = firstValidCall(row);
  const [expected] = expectedCallsOf(row, "reference");
  if (expected === undefined) return NO_CALL_EXPECTED;
  return made ? compare(made, expected) : 0;
}

function firstValidCall(row: Row): ComparableCall | undefined {
  const call = callsOf(row, "response")?.[0];
  return call?.identity === undefined ? undefined : call;
}
