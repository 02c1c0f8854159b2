/** The `json_schema` metric. */
import { z } from "zod";
import { stringifyExact } from "../../util/json.ts";
import { defineMetric, type MetricResult } from "../metric.ts";
import { compileSchema } from "./compile-schema.ts";
import { jsonOptions, responseJson } from "./json-valid.ts";
import { timeLimited } from "./time-limit.ts";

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
