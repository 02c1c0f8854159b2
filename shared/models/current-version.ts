/** Tracks which version answers to a model's name, so that the cache never returns the replies of an earlier one. */
import { setImmediate } from "node:timers/promises";
import { MINUTE } from "../util/clock.ts";
import { remembered } from "../util/process-state.ts";
import type { SessionOptions } from "./settings.ts";

/** How long a reply vouches for its version. The Vertex AI API's account never ends. */
const VALID_MS = 10 * MINUTE;
/** After this many rounds of failed calls, each caller tries for itself, so that an outage does not queue them up. */
const MAX_WAITS = 3;

type Fetched = { reply: { modelVersion: string } };

const byAccountAndModel = (): Map<string, CurrentVersions> => new Map();

/** What one account knows about one model in this process. A gateway may spread its calls over several versions. */
class CurrentVersions {
  readonly #expiries = new Map<string, number>();
  readonly #clock: SessionOptions["clock"];
  #calls = 0;
  /** Resolves at the next reply, or when the last call in flight has failed. */
  #news = Promise.withResolvers<void>();

  constructor(clock: SessionOptions["clock"]) {
    this.#clock = clock;
  }

  has(version: string): boolean {
    return (this.#expiries.get(version) ?? -Infinity) > this.#clock.now();
  }

  /** Makes a call, and notes the version that answers. */
  async observe<T extends Fetched>(call: () => Promise<T>): Promise<T> {
    this.#calls++;
    try {
      const fetched = await call();
      this.#expiries.set(fetched.reply.modelVersion, this.#clock.now() + VALID_MS);
      return fetched;
    } finally {
      if (--this.#calls === 0 || this.#areKnown()) {
        this.#news.resolve();
        this.#news = Promise.withResolvers();
      }
    }
  }

  /** Waits until a reply has shown the version. If no other call can show it, makes this one and returns its result. */
  async probe<T extends Fetched>(call: () => Promise<T>): Promise<T | undefined> {
    // Let the requests that missed the cache start first. They are paid for anyway.
    if (!this.#areKnown()) await setImmediate();
    for (let waits = 0; !this.#areKnown() && this.#calls > 0 && waits < MAX_WAITS; waits++)
      await this.#news.promise;
    return this.#areKnown() ? undefined : this.observe(call);
  }

  #areKnown(): boolean {
    return this.#expiries.keys().some((version) => this.has(version));
  }
}

export function currentVersions({ state, account, clock }: SessionOptions, model: string): CurrentVersions {
  const all = state.get(byAccountAndModel);
  return remembered(all, `${account} ${model}`, () => {
    // The accounts of finished runs would pile up in a server.
    if (all.size >= 1000) all.delete(all.keys().next().value!);
    return new CurrentVersions(clock);
  });
}
