/** Pairs a model's client with the rate limiter that all sessions of the process share for it. */
import { remembered } from "../util/process-state.ts";
import type { Rpm } from "./model.ts";
import { resolveModel } from "./providers/index.ts";
import type { Client, Model } from "./providers/provider.ts";
import { RateLimiter } from "./rate/rate-limiter.ts";
import { SharedRate } from "./rate/shared-rate.ts";
import type { SessionOptions } from "./settings.ts";
import { digest } from "./store.ts";

export interface ModelConnection {
  model: Model;
  /** Equal for names that mean the same model on the same server. */
  id: string;
  limiter: RateLimiter;
  client(): Promise<Client>;
}

/** The limit for the user's own code with no set rate. It may never answer 429, so nothing else would slow the calls. */
const DEFAULT_CUSTOM_CONCURRENCY = 16;

/** Rate limiters are process state, so that what they learn about a model outlives a session. */
const limiters = (): Map<string, RateLimiter> => new Map();

export function openConnection(
  { store, clock, state, settings }: SessionOptions,
  name: string,
  rpm: Rpm,
): ModelConnection {
  const model = resolveModel(settings, name);
  const id = digest(model.server?.address, name.replace(/^[^:]*:/, ""));
  const rateId = model.rateId ?? id;
  const { timeoutMs, quotaWaitMs } = settings;
  const maxForModel = model.isOwn && rpm === "auto" ? DEFAULT_CUSTOM_CONCURRENCY : Infinity;
  const limits = { timeoutMs, quotaWaitMs, maxConcurrency: Math.min(settings.maxConcurrency, maxForModel) };

  const limiter = remembered(
    state.get(limiters),
    digest(rateId, rpm, limits),
    () => new RateLimiter(new SharedRate(store, clock, rateId, rpm), clock, limits),
  );

  let client: Promise<Client> | undefined;
  return { model, id, limiter, client: () => (client ??= model.connect(state)) };
}
