import { z } from "zod";
import { requiredVariablesOf } from "../../dataset/rows/template.ts";
import { finishAll } from "../../util/errors.ts";
import type { AsyncMetric } from "../metric.ts";
import type { Tags } from "./fence.ts";
import { type Judge, Question } from "./judge.ts";
import { rawForm } from "./reply.ts";

export const rawOutputOption = z
  .boolean()
  .default(false)
  .describe("Asks for no format, and gives the judge's texts in place of a score.");

/** For callers who read the replies themselves. They could not tell a swapped order, so there is none. */
export function rawMetric(judge: Judge, template: string, tags?: Tags): AsyncMetric {
  const question = new Question(judge, template, rawForm, tags);
  const samples = judge.samples ?? 1;
  return {
    kind: "model",
    inputs: requiredVariablesOf(template),
    template,
    signature: { judge: judge.model, samples, raw_output: true, prompt: question.hash },
    plannedCalls: (row) => [question.plan(question.expectedValuesOf(row), samples)],
    async score(row, services) {
      const numbers = Array.from({ length: samples }, (_, sample) => sample);
      const texts = await finishAll(numbers, question.sampler(question.valuesOf(row), services));
      return { status: "not_applicable", reason: "raw output", details: { raw_output: texts } };
    },
  };
}
