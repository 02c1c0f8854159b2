/** The `pairwise` metric, in which a judge compares the response with the baseline's. */
import { z } from "zod";
import { requiredVariablesOf } from "../../dataset/rows/template.ts";
import { finishAll } from "../../util/errors.ts";
import { defineMetric } from "../metric.ts";
import { badMetric, checkPrompt, pairwiseTemplate, templateFields, templateOption } from "./criteria.ts";
import { judgeOf, judgeOptions, Question, rawMetric, rawOutputOption } from "./judge.ts";
import {
  conclude,
  decidedVote,
  identical,
  type Order,
  preferenceForm,
  summarize,
  VOTES,
} from "./preference.ts";
import { expectedCalls, sampleUntilDecided } from "./sampling.ts";

const DEFAULT_SAMPLES = 2;

export const flipOption = z.boolean().default(true).describe("Asks in both orders.");

const pairwiseOptions = judgeOptions.extend({
  ...templateFields.shape,
  template: templateOption,
  flip: flipOption,
  candidate_variable: z.string().default("response").describe("The variable of the candidate's response."),
  baseline_variable: z
    .string()
    .default("baseline_model_response")
    .describe("The variable of the baseline's."),
  raw_output: rawOutputOption,
});

export const pairwise = defineMetric({
  name: "pairwise",
  description: "A judge prefers the response or the baseline's, by your criteria or your whole prompt.",
  options: pairwiseOptions,
  create(options, context) {
    checkPrompt(options, context.name);
    checkRubric(options.rating_rubric, context.name);
    const variables = { BASELINE: options.baseline_variable, CANDIDATE: options.candidate_variable };
    const template = options.template ?? pairwiseTemplate(options, variables.BASELINE, variables.CANDIDATE);
    const inputs = requiredVariablesOf(template);
    const [first, second] = inputs.filter((name) => Object.values(variables).includes(name));
    if (first === undefined || second === undefined) {
      throw badMetric(
        context.name,
        `the template needs both {${variables.BASELINE}} and {${variables.CANDIDATE}}.`,
      );
    }
    // The tags go by position, so that the judge cannot tell which response is the baseline's.
    const tags = new Map([
      [first, "response_a"],
      [second, "response_b"],
    ]);
    const judge = judgeOf(options, context);
    if (options.raw_output) return rawMetric(judge, template, tags);

    const question = new Question(judge, template, preferenceForm(judge.language), tags);
    const [a, b]: Order =
      first === variables.BASELINE ? ["BASELINE", "CANDIDATE"] : ["CANDIDATE", "BASELINE"];
    const orders: Order[] = options.flip
      ? [
          [a, b],
          [b, a],
        ]
      : [[a, b]];
    const perOrder = Math.max(1, Math.floor((judge.samples ?? DEFAULT_SAMPLES) / orders.length));
    const arrange = (values: Map<string, string>, order: Order): Map<string, string> =>
      new Map(values)
        .set(first, values.get(variables[order[0]])!)
        .set(second, values.get(variables[order[1]])!);

    return {
      kind: "model",
      inputs,
      range: [0, 1],
      template,
      signature: {
        judge: judge.model,
        samples: perOrder * orders.length,
        orders: orders.map(([author]) => author),
        prompt: question.hash,
      },
      summarize,
      plannedCalls: (row) =>
        orders.map((order) =>
          question.plan(arrange(question.expectedValuesOf(row), order), expectedCalls(perOrder)),
        ),
      async score(row, services) {
        const values = question.valuesOf(row);
        if (values.get(first) === values.get(second)) return identical();
        const results = await finishAll(orders, (order) =>
          sampleUntilDecided(perOrder, question.sampler(arrange(values, order), services), (preferences) => {
            const vote = decidedVote(preferences, perOrder);
            return vote === undefined ? undefined : { order, vote, preferences };
          }),
        );
        return conclude(results);
      },
    };
  },
});

function checkRubric(rubric: Record<string, string> | undefined, name: string): void {
  const key = Object.keys(rubric ?? {}).find((verdict) => !VOTES.has(verdict.toUpperCase()));
  if (key !== undefined)
    throw badMetric(name, `the keys of \`rating_rubric\` are A, B and TIE, not "${key}".`);
}
