/** The `extract` option, which takes the answer out of a response before it is compared, and the count of misses. */
import { z } from "zod";
import { RowFailure } from "../../util/errors.ts";
import { compileCapture } from "../checks/pattern.ts";
import { timeLimited } from "../checks/time-limit.ts";
import type { Extras, Scored, Sums } from "../metric.ts";
import { chosenLetter, onlyLetter } from "./choice.ts";
import { finalNumber, requireNumber } from "./final-number.ts";
import { lastBox, tidyLatex } from "./latex.ts";
import { quantityText } from "./quantity.ts";

export const extractOption = z
  .union([z.enum(["choice", "boxed", "number"]), z.strictObject({ pattern: z.string().min(1) })], {
    error: "expected choice, boxed, number or { pattern: … }",
  })
  .optional()
  .describe("Compare only the response's answer: choice, boxed, number or { pattern: … }.");

export interface Extractor {
  /** Undefined if the response has no answer in it. */
  answer(response: string): string | undefined;
  /** The reference, spelt as answers are. Fails the row if no answer could equal it. */
  expected(reference: string): string;
}

const EXTRACTORS: Record<"choice" | "boxed" | "number", Extractor> = {
  choice: {
    answer: chosenLetter,
    expected(reference) {
      const letter = onlyLetter(reference);
      if (letter) return letter;
      throw new RowFailure(
        "bad_reference",
        `reference is not a letter: ${JSON.stringify(reference.slice(0, 60))}`,
      );
    },
  },
  boxed: {
    answer: (response) => tidyLatex(lastBox(response) ?? "") || undefined,
    expected: (reference) => tidyLatex(lastBox(reference) ?? reference),
  },
  number: {
    answer(response) {
      const quantity = finalNumber(response);
      return quantity && quantityText(quantity);
    },
    expected: (reference) => quantityText(requireNumber(reference)),
  },
};

/** `name` is the metric's, for error messages. */
export function extractorOf(option: z.output<typeof extractOption>, name: string): Extractor | undefined {
  if (typeof option !== "object") return option && EXTRACTORS[option];
  const capture = timeLimited(`the pattern of ${name}`, () => compileCapture(option.pattern));
  return {
    answer: (response) => capture(response, response.length)?.trim() || undefined,
    expected: (reference) => reference.trim(),
  };
}

const MAX_SHOWN_LENGTH = 300;

/** The outcome of a row whose answer was extracted. Without an answer it is wrong, and `noAnswerFigures` counts it. */
export function scoredAnswer(answer: string | undefined, isRight: boolean): Scored {
  return {
    status: "scored",
    score: Number(isRight),
    details: { extracted: answer?.slice(0, MAX_SHOWN_LENGTH).toWellFormed() ?? null },
    counts: [Number(answer === undefined)],
  };
}

/** For a metric whose first count is 1 on a row without an answer. */
export function noAnswerFigures({ scored, counts: [rows = 0] }: Sums): Required<Extras> {
  return { summary: { no_answer: scored > 0 ? rows / scored : null }, statistics: { no_answer: rows } };
}
