/** The `json_valid` and `json_schema` metrics. */
import { z } from "zod";
import type { Row } from "../../dataset/rows/row.ts";
import { parseOrUndefined, stringifyExact } from "../../util/json.ts";
import { defineMetric, type MetricResult } from "../metric.ts";
import { compileSchema } from "./compile-schema.ts";
import { timeLimited } from "./time-limit.ts";

const jsonOptions = z.strictObject({
  allow_code_fence: z.boolean().default(false).describe("Accept JSON inside one Markdown code fence."),
});

export const jsonValid = defineMetric({
  name: "json_valid",
  description: "Whether the response is one JSON value and nothing else.",
  options: jsonOptions,
  create: (options) => ({
    kind: "computed",
    inputs: ["response"],
    range: [0, 1],
    signature: options,
    score: (row) => Number(responseJson(row, options.allow_code_fence) !== undefined),
  }),
});

/** The response's JSON value, or undefined if it is not JSON. A cell that is not text is JSON already. */
function responseJson(row: Row, allowCodeFence: boolean): unknown {
  const response = row.require("response");
  if (typeof response !== "string") return response;
  return parseOrUndefined(allowCodeFence ? withoutFence(response) : response);
}

function withoutFence(text: string): string {
  return /^```(?:json)?(.*)```$/is.exec(text.trim())?.[1] ?? text;
}

const MAX_EXPLANATION = 300;

export const jsonSchema = defineMetric({
  name: "json_schema",
  description: "Whether the response is JSON that satisfies a JSON Schema.",
  options: jsonOptions.extend({
    schema: z.record(z.string(), z.unknown()).describe("The schema itself: draft 2020-12, 2019-09 or 7."),
  }),
  create(options, { name }) {
    const subject = `the schema of ${name}`;
    const firstViolation = timeLimited(subject, () => compileSchema(options.schema, subject));
    return {
      kind: "computed",
      inputs: ["response"],
      range: [0, 1],
      signature: options,
      score(row): MetricResult {
        const value = responseJson(row, options.allow_code_fence);
        if (value === undefined) return scored("response is not JSON");
        const cell = row.require("response");
        return scored(firstViolation(value, (typeof cell === "string" ? cell : stringifyExact(cell)).length));
      },
    };
  },
});

function scored(violation: string | undefined): MetricResult {
  const explanation = violation?.slice(0, MAX_EXPLANATION).toWellFormed() ?? null;
  return { status: "scored", score: Number(violation === undefined), details: { explanation } };
}
