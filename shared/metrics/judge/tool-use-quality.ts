/** The `tool_use_quality` metric, in which a judge marks each of an agent's tool calls and names those that are missing. */
import { z } from "zod";
import { RowFailure, unlessFailed } from "../../util/errors.ts";
import { defineMetric, type MetricResult } from "../metric.ts";
import {
  agentCalls,
  agentValues,
  ANY_ENDING,
  callLines,
  CONVERSATION_INPUTS,
  LOG_SECTIONS,
} from "./agent-log.ts";
import { inOrder, MARK_EXAMPLE, markLine, marks, MARKS_SCHEMA, TOKENS_PER_MARK } from "./checklist.ts";
import { judgeOf, judgeOptions, Question } from "./judge.ts";
import { askForJson, objectSchema, readJson, type ReplyForm } from "./reply.ts";
import { medianSample, oddCount } from "./sampling.ts";

const TEMPLATE = `# Task
You are reviewing how an AI assistant used its tools in a conversation. Mark each of the numbered calls by what the assistant knew when it made it.
A call passes if all of these hold:
- The tool suits the step, and the call was of use: it does not fetch again what was already known.
- The arguments are well formed, and come from the user, the instructions or earlier results. None is invented.
- It came at the right time, after any lookup or consent that it depends on, and the system message allows it.
A sound call that failed through no fault of the assistant's passes, and so does a sensible retry.
Then name each call that the assistant had to make and did not, as when it guessed an answer or claimed an action without one. Do not name the correct form of a call that you have already failed.
${ANY_ENDING} A call that was not yet due is not missing.

${LOG_SECTIONS}`;

const MAX_CALLS = 200;
const TYPICAL_CALLS = 5;

const reply = z.object({ verdicts: marks, missing: z.array(z.string().trim().min(1)) });

type Review = z.output<typeof reply>;

export const toolUseQuality = defineMetric({
  name: "tool_use_quality",
  description:
    "The share of the agent's tool calls that a judge finds sound; a missing call counts against it.",
  options: judgeOptions,
  create(options, context) {
    const judge = judgeOf(options, context);
    const samples = oddCount(judge.samples);
    const reviewing = (count: number): Question<Review> =>
      new Question(judge, TEMPLATE, reviewForm(count, judge.language));
    return {
      kind: "model",
      inputs: [],
      eitherInput: CONVERSATION_INPUTS,
      range: [0, 1],
      template: TEMPLATE,
      signature: { judge: judge.model, samples, prompt: reviewing(0).hash },
      plannedCalls(row) {
        const count = unlessFailed(() => agentCalls(row))?.calls.length ?? TYPICAL_CALLS;
        const question = reviewing(count);
        return [question.plan(question.expectedValuesOf(row), samples, (count + 1) * TOKENS_PER_MARK)];
      },
      async score(row, services) {
        const made = agentCalls(row);
        if (!made) throw new RowFailure("missing_column", "messages or predicted_trajectory");
        const count = made.calls.length;
        if (count > MAX_CALLS)
          throw new RowFailure("wrong_type", `the agent made ${count} calls; the limit is ${MAX_CALLS}`);
        const question = reviewing(count);
        const draw = question.sampler(agentValues(row, question, made), services);
        // A sample with nothing to mark ranks above all others, so it stands only if most samples agree.
        return resultOf(await medianSample(samples, draw, (review) => shareOf(review) ?? 2), callLines(made));
      },
    };
  },
});

function shareOf({ verdicts, missing }: Review): number | undefined {
  const due = verdicts.length + missing.length;
  return due === 0 ? undefined : verdicts.filter(({ passed }) => passed).length / due;
}

function resultOf(review: Review, calls: string[]): MetricResult {
  const score = shareOf(review);
  if (score === undefined)
    return { status: "not_applicable", reason: "no tool was called, and none was needed" };
  const lines = [
    ...review.verdicts.map((mark, place) => markLine(calls[place]!, mark)),
    ...review.missing.map((call) => `✗ missing — ${call}`),
  ];
  const sound = review.verdicts.map(({ passed }) => passed);
  return {
    status: "scored",
    score,
    details: { explanation: lines.join("\n"), sound, missing: review.missing },
  };
}

function reviewForm(count: number, language: string | undefined): ReplyForm<Review> {
  return {
    instruction: askForJson(
      `{"verdicts": [${MARK_EXAMPLE}, …], "missing": ["<a call that is missing, and why it was needed>", …]}`,
      `Give one verdict for every numbered call, ${count} in all. Reason first, then decide. Either list may be empty.`,
      language,
    ),
    schema: objectSchema({ verdicts: MARKS_SCHEMA, missing: { type: "array", items: { type: "string" } } }),
    read(text) {
      const { verdicts, missing } = readJson(text, reply);
      return { verdicts: inOrder(verdicts, count, text), missing };
    },
  };
}
