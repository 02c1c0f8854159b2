/** Estimates the cost and duration of planned calls, assuming an empty cache. */
import { shareOfRequest } from "../embeddings.ts";
import type { PlannedCall } from "../model.ts";
import { costOf, guessTokens, type Price, priceOf } from "./prices.ts";

interface Estimate {
  calls: number;
  /** Of the models with a known price. */
  usd: number;
  inputTokens: number;
  outputTokens: number;
  /** Models run side by side, so this is the time of the slowest. */
  seconds: number;
  /** The models with no known price, which `max_calls` limits instead. */
  unpriced: string[];
}

/** The rate assumed where the spec sets none, since only real calls reveal a quota. */
const ASSUMED_RPM = 600;

export function estimate(settings: { prices: ReadonlyMap<string, Price> }, calls: PlannedCall[]): Estimate {
  const total = { calls: 0, usd: 0, inputTokens: 0, outputTokens: 0 };
  const seconds = new Map<string, number>();
  for (const { model, prompt, times, outputTokens, rpm, isEmbedding } of calls) {
    const requests = isEmbedding ? times * shareOfRequest(prompt) : times;
    const tokens = { input: guessTokens(prompt) * times, output: outputTokens * times };
    const price = priceOf(settings, model);
    total.calls += requests;
    total.usd += price ? costOf(price, tokens) : 0;
    total.inputTokens += tokens.input;
    total.outputTokens += tokens.output;
    const perMinute = typeof rpm === "number" ? rpm : ASSUMED_RPM;
    seconds.set(model, (seconds.get(model) ?? 0) + (60 * requests) / perMinute);
  }
  return {
    ...total,
    seconds: Math.max(0, ...seconds.values()),
    unpriced: [...seconds.keys()].filter((model) => !priceOf(settings, model)),
  };
}
