/** The `exact_match` metric. */
import { z } from "zod";
import { foldText } from "../../util/normalize.ts";
import { extractOption, extractorOf, noAnswerFigures, scoredAnswer } from "../answers/extract.ts";
import { defineMetric, type MetricResult } from "../metric.ts";

export const exactMatch = defineMetric({
  name: "exact_match",
  description: "1 if the response equals a reference, character for character.",
  options: z.strictObject({
    trim: z.boolean().default(false).describe("Ignore white space around the texts."),
    ignore_case: z.boolean().default(false),
    extract: extractOption,
  }),
  create({ trim, ignore_case, extract }, { name }) {
    const extractor = extractorOf(extract, name);
    const loosened = (text: string): string => {
      const trimmed = trim ? text.trim() : text;
      return ignore_case ? foldText(trimmed, true) : trimmed;
    };
    const isAmong = (answer: string, references: string[]): boolean =>
      references.includes(answer) ||
      ((trim || ignore_case) && references.map(loosened).includes(loosened(answer)));
    return {
      kind: "computed",
      inputs: ["response", "reference"],
      range: [0, 1],
      // An option that is off is left out, so that runs stored without it stay comparable.
      signature: { trim: trim || undefined, ignore_case: ignore_case || undefined, extract },
      score(row): MetricResult {
        const response = row.text("response");
        const references = row.texts("reference");
        if (!extractor) return Number(isAmong(response, references));
        const expected = references.map((reference) => extractor.expected(reference));
        const answer = extractor.answer(response);
        return scoredAnswer(answer, answer !== undefined && isAmong(answer, expected));
      },
      summarize: extractor && noAnswerFigures,
    };
  },
});
