import { randomUUID } from "node:crypto";
import type { Services } from "../metrics/metric.ts";
import type { ModelSession } from "../models/session.ts";
import { openSession } from "../scoring/execute.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { DEFAULT_MAX_CALLS } from "../spec/spec.ts";
import { isoTime } from "../util/clock.ts";
import { messageOf, Refusal, RowFailure } from "../util/errors.ts";
import { Unavailable } from "./errors.ts";

/** Twenty clients at their default of 100 threads. */
export const MAX_WAITING = 2000;

/** Requests with the same purpose can share a session, as a refusal for one holds for all. */
export interface SessionKey {
  model: string;
  /** A judge's replies are kept for later; those of a model under test are not. */
  isJudge: boolean;
}

interface OpenServices extends Services {
  models: ModelSession;
}

interface SharedSession {
  services: OpenServices;
  users: number;
}

/**
 * Model sessions for single requests. Requests that overlap share one, since each session leases its money from
 * the day's ledger, and a lease for every row would have them all contend for that document.
 */
export class Sessions {
  readonly #runtime: Runtime;
  readonly #open = new Map<string, SharedSession>();
  #waiting = 0;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  async use<T>({ model, isJudge }: SessionKey, work: (services: OpenServices) => Promise<T>): Promise<T> {
    if (this.#waiting >= MAX_WAITING)
      throw new Unavailable(`${MAX_WAITING} requests are waiting for a model`);
    const account = `vertex-${isoTime(this.#runtime.clock.now()).slice(0, 10)}`;
    const key = `${account} ${isJudge} ${model}`;
    const shared = this.#open.get(key) ?? { services: this.#start(account, isJudge), users: 0 };
    const retire = (): void => {
      if (this.#open.get(key) === shared) this.#open.delete(key);
    };
    this.#open.set(key, shared);
    shared.users++;
    this.#waiting++;
    try {
      return await work(shared.services);
    } catch (error) {
      if (error instanceof RowFailure) throw error;
      // Any other error has halted the session.
      retire();
      throw this.#explain(error);
    } finally {
      this.#waiting--;
      if (--shared.users === 0) {
        retire();
        await shared.services.models.close();
      }
    }
  }

  #start(account: string, isJudge: boolean): OpenServices {
    const billing = {
      account,
      generationScope: randomUUID(),
      // The deployment's daily budget is the limit, and it applies to every session.
      budget: { usd: Infinity, maxCalls: DEFAULT_MAX_CALLS },
      cache: { read: true, write: isJudge },
    };
    const { signal } = new AbortController();
    return {
      models: openSession(this.#runtime, billing, signal),
      bucket: (name) => this.#runtime.bucket(name),
      signal,
    };
  }

  #explain(error: unknown): Error {
    if (!(error instanceof Refusal)) {
      this.#runtime.log("ERROR", "request failed", { error: messageOf(error) });
      return new Unavailable("the model could not be called; the server's log has the cause");
    }
    if (error.code !== "budget_exhausted") return error;
    return new Refusal(
      error.code,
      `today's ${DEFAULT_MAX_CALLS} calls to models with no known price are used; give the price in EVALWEIR_PRICES`,
    );
  }
}
