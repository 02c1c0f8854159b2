/** The `regex` metric. */
import { z } from "zod";
import { defineMetric } from "../metric.ts";
import { compilePattern } from "./pattern.ts";
import { timeLimited } from "./time-limit.ts";

export const regex = defineMetric({
  name: "regex",
  description: "Whether a regular expression matches anywhere in the response.",
  options: z.strictObject({
    pattern: z.string().min(1).describe("In JavaScript's or RE2's syntax, without slashes around it."),
    ignore_case: z.boolean().default(false),
    multiline: z.boolean().default(false).describe("^ and $ match at every line."),
    dot_all: z.boolean().default(false).describe("A dot matches a line break too."),
    negate: z.boolean().default(false).describe("Score 1 where the pattern does not match."),
  }),
  create(options, { name }) {
    const flags = `${options.ignore_case ? "i" : ""}${options.multiline ? "m" : ""}${options.dot_all ? "s" : ""}`;
    const matches = timeLimited(`the pattern of ${name}`, () => compilePattern(options.pattern, flags));
    return {
      kind: "computed",
      inputs: ["response"],
      range: [0, 1],
      signature: options,
      score(row): number {
        const response = row.text("response");
        return Number(matches(response, response.length) !== options.negate);
      },
    };
  },
});
