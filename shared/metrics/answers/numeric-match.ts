/** The `numeric_match` metric. */
import { z } from "zod";
import { defineMetric, type Scored } from "../metric.ts";
import { noAnswerFigures, scoredAnswer } from "./extract.ts";
import { finalNumber, requireNumber } from "./final-number.ts";
import { inOneUnit } from "./mixed-units.ts";
import { type Quantity, quantityText } from "./quantity.ts";
import { unitsAgree } from "./units.ts";

const options = z.strictObject({
  tolerance: z
    .number()
    .nonnegative()
    .optional()
    .describe(
      "The largest difference that is right. Left out, 1e-6, or 0.1% of the reference if that is less.",
    ),
  relative_tolerance: z
    .number()
    .nonnegative()
    .optional()
    .describe("A difference of up to this share of the reference is right too."),
});

type Options = z.output<typeof options>;

export const numericMatch = defineMetric({
  name: "numeric_match",
  description: "1 if the response's final number equals a reference, however either is written.",
  options,
  create: (given) => ({
    kind: "computed",
    inputs: ["response", "reference"],
    range: [0, 1],
    signature: given,
    score(row): Scored {
      const references = row.texts("reference").flatMap(readingsOf).map(requireNumber);
      const answers = readingsOf(row.text("response")).map(finalNumber);
      const right = answers.find(
        (each) => each && references.some((expected) => matches(each, expected, given)),
      );
      const [answer, isRight] = [right ?? answers[0], right !== undefined];
      const unit = references.some((expected) => expected.unit) && answer?.unit?.at(-1);
      return scoredAnswer(answer && quantityText(answer) + (unit ? ` ${unit}` : ""), isRight);
    },
    summarize: noAnswerFigures,
  }),
});

/** An amount in mixed units may be asked for in its first unit or its last. */
function readingsOf(text: string): string[] {
  const inLastUnit = inOneUnit(text, "last");
  return inLastUnit === text ? [text] : [text, inLastUnit];
}

/** The question may have implied a percent sign, or the "million" of an answer: `25%` is 0.25 and also 25. */
function matches(answer: Quantity, expected: Quantity, given: Options): boolean {
  if (!unitsAgree(answer.unit, expected.unit)) return false;
  if (answer.scale === expected.scale && answer.integer !== undefined && expected.integer !== undefined)
    return Math.abs(Number(answer.integer - expected.integer)) <= allowedError(expected.value, given);
  const isNear = (value: number): boolean =>
    Math.abs(value - expected.value) <=
    allowedError(expected.value, given) + roundingError(value, expected.value);
  const isImplied = expected.scale === 1 || (answer.scale === 1 && expected.scale < 1);
  return isNear(answer.value * (answer.scale / expected.scale)) || (isImplied && isNear(answer.value));
}

/** The default shrinks with the reference, or every answer near zero would equal 6.6e-34. */
function allowedError(expected: number, { tolerance, relative_tolerance = 0 }: Options): number {
  const size = Math.abs(expected);
  return Math.max(tolerance ?? Math.min(1e-6, size / 1000), relative_tolerance * size);
}

/** Doubles make 3.15 - 3.14 a little more than 0.01. Two integers that they hold exactly get no such allowance. */
function roundingError(value: number, expected: number): number {
  return Number.isSafeInteger(value) && Number.isSafeInteger(expected)
    ? 0
    : 4 * Number.EPSILON * Math.abs(expected);
}
