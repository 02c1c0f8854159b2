/** Makes one model call, and retries it with backoff after a 429, a timeout or a transient error. */
import { SECOND } from "../util/clock.ts";
import { RowFailure } from "../util/errors.ts";
import type { Budget, CallSize } from "./budget/budget.ts";
import { costOf, guessTokens, priceOf, type Tokens } from "./budget/prices.ts";
import type { UsageMeter } from "./budget/usage.ts";
import { classifyError, isRateLimit, quotaExhausted } from "./classify-error.ts";
import type { ModelConnection } from "./connection.ts";
import { HttpError } from "./providers/http-error.ts";
import type { Answer, Client } from "./providers/provider.ts";
import type { Permit } from "./rate/rate-limiter.ts";
import type { SessionOptions } from "./settings.ts";

export interface Call<T> {
  connection: ModelConnection;
  size: CallSize;
  /** Goes ahead of the calls that are waiting. */
  isUrgent?: boolean;
  send(client: Client, signal: AbortSignal): Promise<Answer<T>>;
}

export interface Answered<T> {
  value: T;
  /** As the server reported them. */
  tokens: Tokens | undefined;
  version: string;
  latencyMs: number;
}

/** What one attempt needs: a permit from the rate limiter, and a reservation from the budget to settle. */
interface Admission {
  permit: Permit;
  settle: (billed?: Tokens) => void;
}

const MAX_BACKOFF_MS = 30 * SECOND;

/** Each attempt waits for the rate limiter and the budget, and has a deadline. */
export class RetryingCaller {
  readonly #options: SessionOptions;
  readonly #budget: Budget;
  readonly #meter: UsageMeter;
  /** Aborts all waiting, but lets calls in flight finish. The session's own signal aborts those too. */
  readonly #halt: AbortSignal;

  constructor(options: SessionOptions, budget: Budget, meter: UsageMeter, halt: AbortSignal) {
    this.#options = options;
    this.#budget = budget;
    this.#meter = meter;
    this.#halt = halt;
  }

  async call<T>(call: Call<T>): Promise<Answered<T>> {
    const { clock, settings, signal } = this.#options;
    const { model, limiter } = call.connection;
    this.#halt.throwIfAborted();
    const client = await call.connection.client();
    for (let failures = 0, timeouts = 0; ;) {
      const { permit, settle } = await this.#admit(call);
      const startedAt = clock.now();
      const outcome = await this.#attempt(call, client);

      if ("answer" in outcome) {
        permit.answered();
        const { value, tokens, version = model.name } = outcome.answer;
        const output = call.size.maxOutput === 0 ? 0 : guessTokens(JSON.stringify(value));
        settle(this.#bill(model.name, tokens ?? { input: call.size.input, output }, version));
        this.#meter.count({ input_tokens: tokens?.input, output_tokens: tokens?.output });
        if (value instanceof RowFailure) throw value;
        return { value, tokens, version, latencyMs: clock.now() - startedAt };
      }

      if ("isAborted" in outcome) {
        // The provider bills an aborted call without saying how much, so count its input.
        settle(this.#bill(model.name, { input: call.size.input, output: 0 }));
        if (signal.aborted) permit.abandoned();
        else if (!permit.timedOut()) timeouts++;
        signal.throwIfAborted();
        // A `custom:` model is not retried: its code may still be running, and may have side effects.
        if (model.server && timeouts < 2) continue;
        throw new RowFailure(
          "timed_out",
          `no whole reply within ${settings.timeoutMs / SECOND} s (EVALWEIR_CALL_TIMEOUT_SECONDS)`,
        );
      }

      const { error } = outcome;
      const hintMs = error instanceof HttpError ? error.retryAfterMs(clock.now()) : undefined;
      settle();
      if (isRateLimit(error)) {
        if (!permit.rateLimited(hintMs)) throw quotaExhausted(model, error);
        if (!hintMs) await this.#backOff(1);
        continue;
      }
      permit.abandoned();
      const fault = classifyError(model, error, limiter.hasAnswered);
      if (++failures >= fault.attempts) throw fault.error;
      await this.#backOff(failures, hintMs);
    }
  }

  /** Waits for the rate limiter and then the budget, in that order so that queued calls reserve no money. */
  async #admit({ connection, size, isUrgent }: Call<unknown>): Promise<Admission> {
    const { clock } = this.#options;
    for (;;) {
      const permit = await connection.limiter.acquire(this.#halt, isUrgent);
      const admittedAt = clock.now();
      const settle = await this.#budget.reserve(connection.model.name, size).catch((error: unknown) => {
        permit.abandoned();
        throw error;
      });
      // Calls that waited long for money would leave in a burst, so they queue again.
      const hasMissedSlot = connection.limiter.hasKnownRate && clock.now() - admittedAt > SECOND;
      if (!hasMissedSlot && !this.#halt.aborted) return { permit, settle };
      permit.abandoned();
      settle();
    }
  }

  async #attempt<T>(
    call: Call<T>,
    client: Client,
  ): Promise<{ answer: Answer<T> } | { error: unknown } | { isAborted: true }> {
    // The deadline uses a real timer, not the `Clock`. The race also covers code that ignores its signal.
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), this.#options.settings.timeoutMs);
    const signal = AbortSignal.any([deadline.signal, this.#options.signal]);
    const aborted = Promise.withResolvers<{ isAborted: true }>();
    const onAbort = (): void => aborted.resolve({ isAborted: true });
    signal.addEventListener("abort", onAbort);
    try {
      return await Promise.race([aborted.promise, call.send(client, signal).then((answer) => ({ answer }))]);
    } catch (error) {
      return { error };
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", onAbort);
    }
  }

  /**
   * Records a call's cost. The tokens may be an estimate, since the budget must hold even if the server reports
   * none.
   */
  #bill(model: string, tokens: Tokens, version?: string): Tokens {
    const price = priceOf(this.#options.settings, model);
    this.#meter.count({
      calls: 1,
      usd: price ? costOf(price, tokens) : 0,
      model_versions: version === undefined ? {} : { [model]: [version] },
    });
    return tokens;
  }

  async #backOff(failures: number, hintMs = 0): Promise<void> {
    const ms = Math.max(hintMs, (SECOND / 4) * 2 ** (failures - 1) * (1 + Math.random()));
    // A halt ends the wait early, and the next attempt throws its reason.
    await this.#options.clock.sleep(Math.min(ms, MAX_BACKOFF_MS), this.#halt).catch(() => {});
  }
}
