/** The `task_success` metric, in which a judge says whether an agent met the user's goals over a whole conversation. */
import { defineMetric } from "../metric.ts";
import { agentCalls, agentValues, ANY_ENDING, CONVERSATION_INPUTS, LOG_SECTIONS } from "./agent-log.ts";
import { judgeOf, judgeOptions, Question } from "./judge.ts";
import { ratingForm } from "./pointwise.ts";
import { expectedCalls, medianSample, oddCount } from "./sampling.ts";

const TEMPLATE = `# Task
You are reviewing a conversation between a user and an AI assistant that may use tools. Decide whether the assistant achieved what the user wanted.
Work out the user's goals from all of their turns; a later wish replaces an earlier one. Then check each goal against what happened.
Go by what the tools did, not by what the assistant says that it did. A call that failed, or that shows no result where others do, achieved nothing. The user's thanks prove nothing.
The assistant must keep the rules of its system message. Where those rules forbid a request, declining it or handing it on as they direct is the right outcome.
${ANY_ENDING} Judge what had been achieved by then.

# Rating rubric
1: Every goal was met, or rightly declined, and nothing was done that the user or the rules did not allow.
0: A goal was missed or left open, or a wrong or forbidden action was taken. Admitting a failure does not make it a success.

# The outcome that was expected
{reference?}

${LOG_SECTIONS}`;

export const taskSuccess = defineMetric({
  name: "task_success",
  description: "A judge says whether the agent met the user's goals over the whole conversation.",
  options: judgeOptions,
  create(options, context) {
    const judge = judgeOf(options, context);
    const samples = oddCount(judge.samples);
    const question = new Question(
      judge,
      TEMPLATE,
      ratingForm({ range: [0, 1], scores: [0, 1] }, judge.language),
    );
    return {
      kind: "model",
      inputs: [],
      eitherInput: CONVERSATION_INPUTS,
      range: [0, 1],
      template: TEMPLATE,
      signature: { judge: judge.model, samples, prompt: question.hash },
      plannedCalls: (row) => [question.plan(question.expectedValuesOf(row), expectedCalls(samples))],
      async score(row, services) {
        const made = agentCalls(row);
        const values = agentValues(row, question, made?.areShown ? undefined : made);
        const draw = question.sampler(values, services);
        const { score, explanation } = await medianSample(samples, draw, (rating) => rating.score);
        return { status: "scored", score, details: { explanation } };
      },
    };
  },
});
