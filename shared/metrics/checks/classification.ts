/** The `classification` metric. */
import { hash } from "node:crypto";
import { z } from "zod";
import { Refusal, RowFailure } from "../../util/errors.ts";
import { foldText } from "../../util/normalize.ts";
import { extractOption, extractorOf, noAnswerFigures, scoredAnswer } from "../answers/extract.ts";
import { defineMetric, type Extras, type Scored, type Sums } from "../metric.ts";
import { classReport, NO_CLASS_REPORT, type Pair } from "./class-report.ts";

/** A row's cell of the confusion matrix. `predicted` is null if there is no answer, or none of the listed labels. */
export type Category = [expected: string, predicted: string | null];

export const classification = defineMetric({
  name: "classification",
  description: "Accuracy of the response as a label, with precision, recall and F1 per class and macro.",
  options: z.strictObject({
    labels: z
      .array(z.union([z.string().trim().min(1), z.number(), z.boolean()]))
      .min(1)
      .max(1000)
      .optional()
      .describe("The classes. Any other response is wrong, and does not become a class of its own."),
    ignore_case: z.boolean().default(true),
    extract: extractOption,
  }),
  create(options, { name }) {
    const extractor = extractorOf(options.extract, name);
    const clean = (text: string): string => cleanLabel(text, options.ignore_case);
    const classOf = (label: string): string => foldText(label, options.ignore_case);
    const labels = options.labels?.map((label) => clean(String(label)));
    const listed = labels && new Map(labels.map((label) => [classOf(label), label]));
    if (listed?.size !== labels?.length) {
      throw new Refusal(
        "bad_spec",
        `the labels of ${name} name a class twice; remove one, or set ignore_case: false if case matters`,
      );
    }

    function report({ categories, copies }: Sums): Extras {
      if (categories === null) return NO_CLASS_REPORT;
      const pairs = Array.from(categories, ([category, rows]): Pair => {
        const [expected, predicted] = JSON.parse(category) as Category;
        return { expected, predicted, rows };
      });
      return classReport(pairs, labels ?? observedLabels(pairs, classOf), classOf, copies);
    }

    return {
      kind: "computed",
      inputs: ["response", "reference"],
      range: [0, 1],
      signature: options,

      score(row): Scored {
        const [response, given] = [row.text("response"), row.text("reference")];
        if (given.trim() === "") throw new RowFailure("blank_reference", "reference has no label");
        const reference = clean(extractor ? extractor.expected(given) : given);
        const shown = listed ? listed.get(classOf(reference)) : reference;
        if (shown === undefined) {
          throw new RowFailure("unknown_label", `reference is not one of the labels of ${name}`);
        }

        const answer = extractor ? extractor.answer(response) : response;
        const label = answer === undefined ? null : clean(answer);
        const isRight = label !== null && classOf(label) === classOf(reference);
        const predicted = listed && label !== null ? (listed.get(classOf(label)) ?? null) : label;
        const category = JSON.stringify([shown, isRight ? shown : predicted] satisfies Category);
        if (extractor) return { ...scoredAnswer(answer, isRight), category };
        return { status: "scored", score: Number(isRight), category };
      },

      summarize(sums): Extras {
        const { summary, statistics } = report(sums);
        const missing = extractor && noAnswerFigures(sums);
        return {
          summary: { ...summary, ...missing?.summary },
          statistics: { ...statistics, ...missing?.statistics },
        };
      },
    };
  },
});

/** One spelling of each class, sorted: a reference's if there is one, whatever order the rows came in. */
function observedLabels(pairs: readonly Pair[], classOf: (label: string) => string): string[] {
  const spellings = [
    ...pairs.flatMap((pair) => pair.predicted ?? []).sort(),
    ...pairs.map((pair) => pair.expected).sort(),
  ];
  return [...new Map(spellings.map((label) => [classOf(label), label])).values()].sort();
}

/** Labels are stored with every batch's statistics, so their size must be bounded. */
const MAX_LABEL_BYTES = 120;
const KEPT_OF_LONG_LABEL = 32;

/** A label as it is shown. Two labels are the same class when `foldText` makes them equal. */
function cleanLabel(text: string, ignoreCase: boolean): string {
  // A column of integers comes back from pandas or a spreadsheet as 1.0, 2.0.
  const label = text.trim().replace(/^(-?\d+)\.0+$/, "$1");
  const folded = foldText(label, ignoreCase);
  if (Buffer.byteLength(folded) <= MAX_LABEL_BYTES) return label;
  return `${folded.slice(0, KEPT_OF_LONG_LABEL).toWellFormed()}…${hash("sha256", folded).slice(0, 12)}`;
}
