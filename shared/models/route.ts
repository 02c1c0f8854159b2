import { remembered } from "../util/process-state.ts";
import { digest } from "./digest.ts";
import type { Rpm } from "./model.ts";
import { resolveModel } from "./providers/index.ts";
import type { Client, Model } from "./providers/provider.ts";
import { Gate } from "./rate/limiter.ts";
import { SharedRate } from "./rate/shared-rate.ts";
import type { SessionOptions } from "./session-options.ts";

/** The way to one model at one rate. */
export interface Route {
  model: Model;
  /** Equal for names that mean the same model on the same server. */
  id: string;
  gate: Gate;
  client(): Promise<Client>;
}

/** The user's own code cannot answer 429, so without a rate it is spared a flood. */
const UNPACED_CUSTOM_CONCURRENCY = 16;

/** Sessions come and go within a minute; what they learn of a model lasts as long as the store is open. */
const gates = (): Map<string, Gate> => new Map();

export function openRoute({ store, clock, state, settings }: SessionOptions, name: string, rpm: Rpm): Route {
  const model = resolveModel(settings, name);
  const id = digest(model.server?.address, name.replace(/^[^:]*:/, ""));
  const { timeoutMs, quotaWaitMs } = settings;
  const ceiling = !model.server && rpm === "auto" ? UNPACED_CUSTOM_CONCURRENCY : Infinity;
  const limits = { timeoutMs, quotaWaitMs, maxConcurrency: Math.min(settings.maxConcurrency, ceiling) };

  const gate = remembered(
    state.get(gates),
    digest(id, rpm, limits),
    () => new Gate(new SharedRate(store, clock, id, rpm), clock, limits),
  );

  let client: Promise<Client> | undefined;
  return { model, id, gate, client: () => (client ??= model.connect()) };
}
