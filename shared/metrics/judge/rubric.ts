/** The `rubric` metric, in which a judge marks a response against a checklist. */
import { numbered } from "../../dataset/rows/column-text.ts";
import { unlessFailed } from "../../util/errors.ts";
import { idOf } from "../../util/hash.ts";
import { defineMetric, type Scored } from "../metric.ts";
import {
  checklist,
  checklistForm,
  checklistOf,
  decidedMarks,
  type Mark,
  markLine,
  MARKING_TEMPLATE,
  marksForm,
  TOKENS_PER_MARK,
  WRITING_TEMPLATE,
} from "./checklist.ts";
import { judgeOf, judgeOptions, Question } from "./judge.ts";
import { oddCount, sampleUntilDecided } from "./sampling.ts";

const TYPICAL_CHECKLIST = Array<string>(6).fill("(an item that the judge will write)");

export const rubric = defineMetric({
  name: "rubric",
  description:
    "The share of a checklist that the response passes: yours, the row's, or one made from the prompt.",
  options: judgeOptions.extend({
    rubrics: checklist
      .min(1)
      .optional()
      .describe("One checklist for all rows, in place of the `rubrics` column."),
  }),
  create(options, context) {
    const judge = judgeOf(options, context);
    const samples = oddCount(judge.samples);
    const writing = new Question(judge, WRITING_TEMPLATE, checklistForm(judge.language));
    const marking = (items: readonly string[]): Question<Mark[]> =>
      new Question(judge, MARKING_TEMPLATE, marksForm(items.length, judge.language));

    return {
      kind: "model",
      inputs: ["response"],
      eitherInput: options.rubrics ? undefined : ["rubrics", "prompt"],
      range: [0, 1],
      template: MARKING_TEMPLATE,
      signature: {
        judge: judge.model,
        samples,
        prompt: marking([]).hash,
        checklist: options.rubrics ? idOf(options.rubrics) : writing.hash,
      },
      plannedCalls(row) {
        const given = options.rubrics ?? unlessFailed(() => checklistOf(row));
        const items = given ?? TYPICAL_CHECKLIST;
        if (items.length === 0) return [];
        const question = marking(items);
        const values = question.expectedValuesOf(row).set("rubrics", numbered(items));
        // With several items, the first samples seldom agree on all of them.
        const marks = question.plan(values, samples, items.length * TOKENS_PER_MARK);
        return given ? [marks] : [marks, writing.plan(writing.expectedValuesOf(row), 1)];
      },
      async score(row, services) {
        // Read first, so that a row without a response costs no call.
        const values = marking([]).valuesOf(row);
        const items =
          options.rubrics ?? checklistOf(row) ?? (await writing.sampler(writing.valuesOf(row), services)(0));
        if (items.length === 0) return { status: "not_applicable", reason: "the checklist is empty" };
        const draw = marking(items).sampler(values.set("rubrics", numbered(items)), services);
        return scored(
          items,
          await sampleUntilDecided(samples, draw, (sheets) => decidedMarks(sheets, samples)),
        );
      },
    };
  },
});

function scored(items: readonly string[], marks: Mark[]): Scored {
  const results = marks.map(({ passed, explanation }, place) => ({
    rubric: items[place],
    verdict: passed,
    explanation,
  }));
  const lines = marks.map((mark, place) => markLine(items[place]!, mark));
  return {
    status: "scored",
    score: marks.filter(({ passed }) => passed).length / marks.length,
    details: { explanation: lines.join("\n"), per_rubric_result: results },
  };
}
