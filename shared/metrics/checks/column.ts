/** The `column` metric. */
import { z } from "zod";
import { RowFailure } from "../../util/errors.ts";
import { defineMetric } from "../metric.ts";

const NUMBER = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
const TRUTH = /^(true|false)$/i;

/** The options of a metric whose scale only the user knows. */
export const scaleOptions = {
  range: z
    .tuple([z.number(), z.number()])
    .refine(([low, high]) => low < high, "expected [lowest, highest]")
    .optional()
    .describe("The lowest and highest score. Left out, any number is a score."),
  better: z.enum(["higher", "lower"]).default("higher"),
};

export const column = defineMetric({
  name: "column",
  description: "A score that the row already holds, such as a recorded reward.",
  options: z.strictObject({
    column: z.string().min(1).describe("The column or path. It holds a number, or true or false."),
    ...scaleOptions,
  }),
  create: (options) => ({
    kind: "computed",
    inputs: [options.column],
    range: options.range,
    better: options.better,
    signature: options,
    score(row): number {
      const value = row.require(options.column);
      // Its text as written would take a second parse of the whole row.
      if (typeof value === "number" && Number.isFinite(value)) return value;
      const text = row.text(options.column).trim();
      if (NUMBER.test(text)) return Number(text);
      if (TRUTH.test(text)) return Number(text.toLowerCase() === "true");
      if (text === "") throw new RowFailure("missing_column", options.column);
      throw new RowFailure("not_a_number", `${options.column} is neither a number nor true or false`);
    },
  }),
});
