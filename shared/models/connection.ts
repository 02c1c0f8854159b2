import { remembered } from "../util/process-state.ts";
import type { Rpm } from "./model.ts";
import { resolveModel } from "./providers/index.ts";
import type { Client, Model } from "./providers/provider.ts";
import { RateLimiter } from "./rate/rate-limiter.ts";
import { SharedRate } from "./rate/shared-rate.ts";
import type { SessionOptions } from "./settings.ts";
import { digest } from "./store.ts";

/** The way to one model at one rate. */
export interface ModelConnection {
  model: Model;
  /** Equal for names that mean the same model on the same server. */
  id: string;
  limiter: RateLimiter;
  client(): Promise<Client>;
}

/** The user's own code cannot answer 429, so without a rate it is spared a flood. */
const DEFAULT_CUSTOM_CONCURRENCY = 16;

/** Sessions come and go within a minute; what they learn of a model lasts as long as the store is open. */
const limiters = (): Map<string, RateLimiter> => new Map();

export function openConnection(
  { store, clock, state, settings }: SessionOptions,
  name: string,
  rpm: Rpm,
): ModelConnection {
  const model = resolveModel(settings, name);
  const id = digest(model.server?.address, name.replace(/^[^:]*:/, ""));
  const { timeoutMs, quotaWaitMs } = settings;
  const maxForModel = !model.server && rpm === "auto" ? DEFAULT_CUSTOM_CONCURRENCY : Infinity;
  const limits = { timeoutMs, quotaWaitMs, maxConcurrency: Math.min(settings.maxConcurrency, maxForModel) };

  const limiter = remembered(
    state.get(limiters),
    digest(id, rpm, limits),
    () => new RateLimiter(new SharedRate(store, clock, id, rpm), clock, limits),
  );

  let client: Promise<Client> | undefined;
  return { model, id, limiter, client: () => (client ??= model.connect()) };
}
