/** The `context_relevance` metric, in which a judge marks each retrieved passage as of use for the prompt or not. */
import { numbered } from "../../dataset/rows/column-text.ts";
import { RowFailure, unlessFailed } from "../../util/errors.ts";
import { defineMetric, type Scored } from "../metric.ts";
import { decidedMarks, type Mark, markLine, marksForm, MAX_ITEMS, TOKENS_PER_MARK } from "./checklist.ts";
import { judgeOf, judgeOptions, Question } from "./judge.ts";
import { passagesOf } from "./passages.ts";
import { oddCount, sampleUntilDecided } from "./sampling.ts";

/** Shows no response, so that the score is the retriever's alone. */
const TEMPLATE = `# Task
A search returned the numbered passages below for the prompt. Take each passage by itself.
It passes if it holds information that helps to answer the prompt, or any part of it.
It fails if it only shares the prompt's subject or words. Do not answer the prompt.

# History
{history?}

# Prompt
{prompt}

# Passages
{context}`;

const TYPICAL_PASSAGES = 5;

export const contextRelevance = defineMetric({
  name: "context_relevance",
  description: "The share of the retrieved passages that help to answer the prompt.",
  options: judgeOptions,
  create(options, context) {
    const judge = judgeOf(options, context);
    const samples = oddCount(judge.samples);
    const marking = (count: number): Question<Mark[]> =>
      new Question(judge, TEMPLATE, marksForm(count, judge.language, `passage, ${count} in all`));
    return {
      kind: "model",
      inputs: ["prompt", "context"],
      range: [0, 1],
      template: TEMPLATE,
      signature: { judge: judge.model, samples, prompt: marking(0).hash },
      plannedCalls(row) {
        const count = unlessFailed(() => passagesOf(row).length) ?? TYPICAL_PASSAGES;
        const question = marking(count);
        return count === 0
          ? []
          : [question.plan(question.expectedValuesOf(row), samples, count * TOKENS_PER_MARK)];
      },
      async score(row, services): Promise<Scored> {
        const passages = passagesOf(row);
        const question = marking(passages.length);
        const values = question.valuesOf(row).set("context", numbered(passages));
        if (passages.length === 0)
          return {
            status: "scored",
            score: 0,
            details: { explanation: "Nothing was retrieved.", relevant: [] },
          };
        if (passages.length > MAX_ITEMS)
          throw new RowFailure(
            "wrong_type",
            `context has ${passages.length} passages; the limit is ${MAX_ITEMS}`,
          );
        const marks = await sampleUntilDecided(samples, question.sampler(values, services), (sheets) =>
          decidedMarks(sheets, samples),
        );
        const relevant = marks.map(({ passed }) => passed);
        return {
          status: "scored",
          score: relevant.filter(Boolean).length / marks.length,
          details: {
            explanation: marks.map((mark) => markLine(`[${mark.item}]`, mark)).join("\n"),
            relevant,
          },
        };
      },
    };
  },
});
