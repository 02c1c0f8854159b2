/** The `json_valid` metric. */
import { z } from "zod";
import type { Row } from "../../dataset/rows/row.ts";
import { parseOrUndefined } from "../../util/json.ts";
import { defineMetric } from "../metric.ts";

export const jsonOptions = z.strictObject({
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
export function responseJson(row: Row, allowCodeFence: boolean): unknown {
  const response = row.require("response");
  if (typeof response !== "string") return response;
  return parseOrUndefined(allowCodeFence ? withoutFence(response) : response);
}

function withoutFence(text: string): string {
  return /^```(?:json)?(.*)```$/is.exec(text.trim())?.[1] ?? text;
}
