/** Makes one model call, and retries it with backoff after a 429, a timeout or a transient error. */
import { SECOND } from "../util/clock.ts";
import { RowFailure } from "../util/errors.ts";
import { billOfAnswer, billOfError, confirmedCost } from "./budget/bill.ts";
import type { Budget, Reservation } from "./budget/budget.ts";
import { priceOf, type Tokens } from "./budget/prices.ts";
import type { UsageMeter } from "./budget/usage.ts";
import type { CallSize } from "./budget/worst-case.ts";
import { classifyError, isRateLimit, quotaExhausted } from "./classify-error.ts";
import type { ModelConnection } from "./connection.ts";
import { lacksFlex, wasShed } from "./flex.ts";
import { HttpError } from "./providers/http-error.ts";
import type { Answer, Client } from "./providers/provider.ts";
import type { Permit } from "./rate/rate-limiter.ts";
import type { SessionOptions } from "./settings.ts";

export interface Call<T> {
  connection: ModelConnection;
  size: CallSize;
  /** Goes ahead of the calls that are waiting. */
  isUrgent?: boolean;
  /** Asks for the flex service tier, until that fails it once. */
  triesFlex?: boolean;
  /** `cap` is the limit on the reply that the budget chose, if it did. */
  send(client: Client, signal: AbortSignal, cap?: number, flex?: boolean): Promise<Answer<T>>;
}

export interface Answered<T> {
  value: T;
  /** As the server reported them. */
  tokens: Tokens | undefined;
  version: string;
  latencyMs: number;
  usd: number | undefined;
}

/** What one attempt needs: a permit from the rate limiter, and a reservation from the budget to settle. */
interface Admission {
  permit: Permit;
  reservation: Reservation;
}

const MAX_BACKOFF_MS = 30 * SECOND;
const GRACE_MS = { least: SECOND, most: 10 * SECOND };

/** Each attempt waits for the rate limiter and the budget, and has a deadline. */
export class RetryingCaller {
  readonly #options: SessionOptions;
  readonly #budget: Budget;
  readonly #meter: UsageMeter;
  /** Aborts all waiting, but lets calls in flight finish. The session's own signal aborts those too. */
  readonly #halt: AbortSignal;
  /** Twice the slowest reply, within `GRACE_MS`. */
  #graceMs = GRACE_MS.least;
  /** The models that turned out to have no flex tier. */
  readonly #withoutFlex = new Set<string>();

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
    for (let failures = 0, timeouts = 0, flex = call.triesFlex; ;) {
      const { permit, reservation } = await this.#admit(call);
      const startedAt = clock.now();
      flex &&= !this.#withoutFlex.has(model.name);
      const outcome = await this.#attempt(call, client, reservation, flex);

      if ("answer" in outcome) {
        permit.answered();
        this.#graceMs = Math.min(GRACE_MS.most, Math.max(this.#graceMs, 2 * (clock.now() - startedAt)));
        const { value, tokens, version = model.name } = outcome.answer;
        const bill = billOfAnswer(model, call.size, outcome.answer);
        reservation.settle(bill);
        const model_versions = { [model.name]: [version] };
        this.#meter.count({ input_tokens: tokens?.input, output_tokens: tokens?.output, model_versions });
        if (value instanceof RowFailure) throw value;
        this.#budget.requireCost(model, outcome.answer.usd);
        const usd = tokens && confirmedCost(bill, priceOf(settings, model.name));
        return { value, tokens, version, latencyMs: clock.now() - startedAt, usd };
      }

      // A slow or shed flex call says nothing about the quota or the load, and is not a failed attempt.
      if (flex && ("isAborted" in outcome || wasShed(outcome.error) || lacksFlex(outcome.error))) {
        if ("error" in outcome && lacksFlex(outcome.error)) this.#withoutFlex.add(model.name);
        reservation.settle("error" in outcome ? billOfError(outcome.error) : "unknown");
        permit.abandoned();
        signal.throwIfAborted();
        flex = false;
        continue;
      }

      if ("isAborted" in outcome) {
        reservation.settle("unknown");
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
      reservation.settle(billOfError(error));
      if (isRateLimit(error)) {
        if (!permit.rateLimited(hintMs)) throw quotaExhausted(model, error);
        if (!hintMs) await this.#backOff(1);
        continue;
      }
      permit.abandoned();
      if (call.size.cap?.lowerAfter(error)) continue;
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
      const reservation = await this.#budget.reserve(connection.model, size).catch((error: unknown) => {
        permit.abandoned();
        throw error;
      });
      // Calls that waited long for money would leave in a burst, so they queue again.
      const hasMissedSlot = connection.limiter.hasKnownRate && clock.now() - admittedAt > SECOND;
      let isAdmitted = false;
      try {
        if (!hasMissedSlot) await reservation.record();
        isAdmitted = !hasMissedSlot && !this.#halt.aborted;
        if (isAdmitted) return { permit, reservation };
      } finally {
        if (!isAdmitted) {
          permit.abandoned();
          reservation.settle("free");
        }
      }
    }
  }

  async #attempt<T>(
    call: Call<T>,
    client: Client,
    { cap, holdsMoney }: Reservation,
    flex: boolean | undefined,
  ): Promise<{ answer: Answer<T> } | { error: unknown } | { isAborted: true }> {
    // The deadline uses a real timer, not the `Clock`. The race also covers code that ignores its signal.
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), this.#options.settings.timeoutMs);
    const { signal } = deadline;
    // A call that is given up costs its worst case, so an interrupted session gives its calls a moment to end.
    let grace: NodeJS.Timeout | undefined;
    const onInterrupt = (): void => {
      if (holdsMoney) grace = setTimeout(() => deadline.abort(), this.#graceMs);
      else deadline.abort();
    };
    const interrupted = AbortSignal.any([this.#options.signal]);
    interrupted.addEventListener("abort", onInterrupt);
    const aborted = Promise.withResolvers<{ isAborted: true }>();
    const onAbort = (): void => aborted.resolve({ isAborted: true });
    signal.addEventListener("abort", onAbort);
    try {
      return await Promise.race([
        aborted.promise,
        call.send(client, signal, cap, flex).then((answer) => ({ answer })),
      ]);
    } catch (error) {
      return { error };
    } finally {
      clearTimeout(timer);
      clearTimeout(grace);
      interrupted.removeEventListener("abort", onInterrupt);
      signal.removeEventListener("abort", onAbort);
    }
  }

  async #backOff(failures: number, hintMs = 0): Promise<void> {
    const ms = Math.max(hintMs, backoffMs(failures, Math.random()));
    // A halt ends the wait early, and the next attempt throws its reason.
    await this.#options.clock.sleep(Math.min(ms, MAX_BACKOFF_MS), this.#halt).catch(() => {});
  }
}

/** Exponential backoff. `jitter` is a random number from 0 to 1. */
export function backoffMs(failures: number, jitter: number): number {
  return (SECOND / 4) * 2 ** (failures - 1) * (1 + jitter);
}
