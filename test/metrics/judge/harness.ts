import { Row } from "../../../shared/dataset/rows/row.ts";
import type { AsyncMetric, Scored, Services } from "../../../shared/metrics/metric.ts";
import { judgeMetrics } from "../../../shared/metrics/registry.ts";
import type { AskOptions, ModelReply, ModelRequest } from "../../../shared/models/model.ts";

export interface Call {
  request: ModelRequest;
  options: AskOptions<unknown>;
  prompt: string;
  sample: number;
}

export type Answer = string | Partial<ModelReply> | Error;

export const cells = { prompt: "When is high tide?", response: "At noon.", baseline_model_response: "Soon." };

export function createMetric(name: string, options = {}, judge = {}) {
  const definition = judgeMetrics.find((metric) => metric.name === name)!;
  const context = { name, judge: { model: "gemini-judge", ...judge }, env: {} };
  return definition.create(definition.options.parse(options), context) as AsyncMetric;
}

/** Models that answer from a script, with no retries and no cache. */
export function scripted(answer: (call: Call) => Answer) {
  const calls: Call[] = [];
  const models = {
    async ask<T>(request: ModelRequest, options: AskOptions<T>) {
      const sample = "sample" in options.cache ? options.cache.sample : 0;
      const call = { request, options, prompt: request.messages.at(-1)!.text, sample };
      calls.push(call);
      const given = answer(call);
      if (given instanceof Error) throw given;
      const reply = {
        text: "",
        toolCalls: [],
        modelVersion: "v",
        inputTokens: 7,
        outputTokens: 3,
        latencyMs: 250,
      };
      return options.parse({ ...reply, ...(typeof given === "string" ? { text: given } : given) });
    },
  };
  return { calls, services: { models, signal: new AbortController().signal } as Services };
}

export async function judgeRow(metric: AsyncMetric, answer: (call: Call) => Answer, row: object = cells) {
  const { calls, services } = scripted(answer);
  const verdict = (await metric.score(new Row({ ...row }), services)) as Scored;
  return { ...verdict, calls };
}

export const rate = (score: unknown, explanation = "Because.") => JSON.stringify({ explanation, score });
export const choose = (choice: string, explanation = "Because.") => JSON.stringify({ explanation, choice });

/** What stands between the tags of that name. */
export function fenced(prompt: string, tag: string) {
  const mark = [...prompt.matchAll(/tags that end in -(\w+)/g)].at(-1)![1];
  return prompt.split(`<${tag}-${mark}>\n`)[1]?.split(`\n</${tag}-${mark}>`)[0];
}
