/** A model server that answers late, long, empty or not at all, and keeps its own bill. */
import { EventEmitter } from "node:events";
import { type FakeAnswer, type FakeRequest, startModelServer } from "./model-server.ts";

export const PRICE = { input: 1, output: 10 };

export const BEHAVIOURS = [
  "good",
  "long",
  "late",
  "silent",
  "empty",
  "dropped",
  "unmetered",
  "broken",
  "down",
] as const;
export type Behaviour = (typeof BEHAVIOURS)[number];

const TOKENS = { short: 100, long: 30_000 };
const TEXT = '{"explanation":"Fine.","score":4}';

/** `behave` is given the number of earlier calls. With `ignoresLimit`, a reply may pass its request's limit. */
export async function billingServer(behave: (call: number) => Behaviour, { ignoresLimit = false } = {}) {
  const costs: number[] = [];
  const events = new EventEmitter<{ call: [] }>();
  let calls = 0;

  function reply(request: FakeRequest): FakeAnswer {
    const behaviour = behave(calls++);
    if (behaviour === "down") return { status: 503 };
    const { body } = request;
    const limit = ignoresLimit ? undefined : (body.max_tokens ?? body.generationConfig?.maxOutputTokens);
    // A reply that never arrives is billed as a long one.
    const wanted = behaviour === "good" ? TOKENS.short : TOKENS.long;
    const tokens = {
      input: Math.ceil(request.prompt.length / 3),
      output: Math.min(wanted, limit ?? Infinity),
    };
    costs.push((tokens.input * PRICE.input + tokens.output * PRICE.output) / 1e6);
    events.emit("call");
    const whole = { text: TEXT, tokens, truncated: tokens.output < wanted, latencyMs: 5 };
    const usage = {
      usage: { prompt_tokens: tokens.input, completion_tokens: tokens.output },
      usageMetadata: { promptTokenCount: tokens.input, thoughtsTokenCount: tokens.output },
    };
    const withoutUsage = {
      choices: [{ message: { content: TEXT }, finish_reason: "stop" }],
      candidates: [{ content: { parts: [{ text: TEXT }] }, finishReason: "STOP" }],
    };
    return {
      good: whole,
      long: whole,
      late: { ...whole, latencyMs: 2000 },
      silent: { hang: true },
      empty: { body: usage },
      dropped: { reset: true },
      unmetered: { body: withoutUsage },
      broken: { body: { error: { code: 502, message: "The provider failed in mid-reply." } } },
    }[behaviour];
  }

  const server = await startModelServer({ reply });
  const bill = () => ({
    calls: costs.length,
    usd: costs.reduce((sum, cost) => sum + cost, 0),
    dearestCall: Math.max(0, ...costs),
  });
  return { ...server, events, bill };
}
