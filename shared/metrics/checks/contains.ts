/** The `contains` metric. */
import { z } from "zod";
import type { Row } from "../../dataset/rows/row.ts";
import { RowFailure } from "../../util/errors.ts";
import { foldText } from "../../util/normalize.ts";
import { defineMetric } from "../metric.ts";

const phrase = z.union([z.string().min(1), z.number()]);

export const contains = defineMetric({
  name: "contains",
  description: "Whether the response contains the reference, or a text that the spec gives.",
  options: z.strictObject({
    value: z
      .union([phrase, z.array(phrase).min(1)])
      .optional()
      .describe("The text or texts to look for. Left out, each row's reference."),
    match: z.enum(["any", "all"]).default("any").describe("How many of several texts must be there."),
    ignore_case: z.boolean().default(false),
    negate: z.boolean().default(false).describe("Score 1 where the check does not hold."),
  }),
  create(options) {
    const folded = (text: string | number): string => foldText(String(text), options.ignore_case);
    const fixed = options.value === undefined ? undefined : [options.value].flat().map(folded);
    return {
      kind: "computed",
      inputs: fixed ? ["response"] : ["response", "reference"],
      range: [0, 1],
      signature: options,
      score(row): number {
        const response = folded(row.text("response"));
        const wanted = fixed ?? references(row).map(folded);
        const isThere = (text: string): boolean => response.includes(text);
        const holds = options.match === "all" ? wanted.every(isThere) : wanted.some(isThere);
        return Number(holds !== options.negate);
      },
    };
  },
});

/** The row's references that are not blank. A blank one would match every response. */
function references(row: Row): string[] {
  const texts = row
    .texts("reference")
    .map((text) => text.trim())
    .filter((text) => text !== "");
  if (texts.length === 0) throw new RowFailure("blank_reference", "reference has no text to look for");
  return texts;
}
