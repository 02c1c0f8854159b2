/** Lets a custom metric ask the run's judge, with the run's rate limit, cache and budget. */
import { z } from "zod";
import { numbered } from "../dataset/rows/column-text.ts";
import type { Row } from "../dataset/rows/row.ts";
import { holdsMedia } from "../messages/media.ts";
import { notText } from "../messages/message.ts";
import { splitThinking } from "../messages/thinking.ts";
import type { PlannedCall } from "../models/model.ts";
import { RowFailure } from "../util/errors.ts";
import { stringifyExact } from "../util/json.ts";
import { type Judge, Question } from "./judge/judge.ts";
import { rawForm, readJson, type ReplyForm } from "./judge/reply.ts";
import type { Services } from "./metric.ts";

export interface JudgeRequest {
  /** What the judge is to read, by name. Each value is wrapped in tags, so put the row's text here. */
  material?: Record<string, unknown>;
  /** The JSON Schema of an object. With it the answer is such an object, and without it the reply's text. */
  schema?: Record<string, unknown>;
  /** The same question with another number is asked again, and not answered from the cache. Default: 0. */
  sample?: number;
}

// oxlint-disable-next-line typescript/no-explicit-any -- The answer has the shape of the caller's schema.
export type AskJudge = (question: string, request?: JudgeRequest) => Promise<any>;

const MAX_QUESTIONS = 200;

const asked = z.strictObject({
  question: z.string().min(1),
  material: z.record(z.string().regex(/^[_a-zA-Z]\w*$/), z.unknown()).default({}),
  schema: z.looseObject({ type: z.literal("object") }).optional(),
  sample: z.int().min(0).default(0),
});

/**
 * Runs `score` with a function that asks the judge. An error that must stop the run or repeat the batch, such as a
 * spent budget, does so even if the user's code catches it and returns a score.
 */
export async function withJudge<Result>(
  judge: Judge,
  services: Services,
  score: (ask: AskJudge) => Promise<Result>,
): Promise<Result> {
  const answers: Promise<unknown>[] = [];
  let isOver = false;
  const [result] = await Promise.allSettled([
    score((question, request) => {
      if (isOver || answers.length === MAX_QUESTIONS)
        return Promise.reject(
          new RowFailure("metric_error", `a row may ask ${MAX_QUESTIONS} questions, before it has a score`),
        );
      answers.push(ask(judge, services, { ...request, question }));
      return answers.at(-1)!;
    }),
  ]);
  isOver = true;
  for (const answer of await Promise.allSettled(answers))
    if (answer.status === "rejected" && !(answer.reason instanceof RowFailure)) throw answer.reason;
  if (result.status === "rejected") throw result.reason;
  return result.value;
}

/** A guess for estimates, since the questions are known only once the code runs: one, about the whole row. */
export function plannedQuestion(judge: Judge, row: Row): PlannedCall {
  return new Question(judge, "{row}", rawForm).plan(new Map([["row", stringifyExact(row.cells)]]), 1);
}

async function ask(judge: Judge, services: Services, request: unknown): Promise<unknown> {
  const { data, error } = asked.safeParse(request);
  if (error) throw new RowFailure("metric_error", `judge(): ${z.prettifyError(error)}`);
  const values = new Map(Object.entries(data.material).map(([name, value]) => [name, textOf(name, value)]));
  const template = [...values.keys()].map((name) => `# ${name}\n{${name}}`).join("\n\n");
  // The question is the form's instruction and not the template, so that braces in it stay text.
  return new Question(judge, template, formOf(data.question, data.schema)).sampler(
    values,
    services,
  )(data.sample);
}

function textOf(name: string, value: unknown): string {
  if (value == null) throw new RowFailure("missing_column", `the judge's material has no value for ${name}`);
  if (holdsMedia(value)) throw notText(name);
  if (typeof value === "string") return value;
  const isTexts = Array.isArray(value) && value.length > 0 && value.every((item) => typeof item === "string");
  try {
    return isTexts ? numbered(value) : stringifyExact(value);
  } catch (error) {
    throw new RowFailure("metric_error", `judge(): ${name} cannot be written as JSON`, { cause: error });
  }
}

function formOf(question: string, schema: Record<string, unknown> | undefined): ReplyForm<unknown> {
  if (!schema) return { instruction: question, read: (text) => rawForm.read(splitThinking(text).answer) };
  try {
    const shape = z.fromJSONSchema(schema);
    return {
      instruction: `${question}\n\nReply with one JSON object and nothing else. It must fit this JSON Schema:\n${JSON.stringify(schema)}`,
      schema,
      read: (text) => readJson(text, shape),
    };
  } catch (error) {
    throw new RowFailure("metric_error", `judge(): the schema cannot be used: ${String(error)}`, {
      cause: error,
    });
  }
}
