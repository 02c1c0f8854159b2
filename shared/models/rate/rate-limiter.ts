/** Admits a process's calls to one model in order, and slows them down after a 429 or a timeout. */
import { type Clock, MINUTE } from "../../util/clock.ts";
import type { ModelSettings } from "../settings.ts";
import { ConcurrencyLimit } from "./concurrency-limit.ts";
import type { SharedRate } from "./shared-rate.ts";

/** Permission to make one call. Exactly one method must be called when the call is over. */
export interface Permit {
  answered(): void;
  /** Returns true if the server was congested by our other calls, so that this call is not to blame. */
  timedOut(): boolean;
  /** The call failed in a way that says nothing about load, or was never made. */
  abandoned(): void;
  /** Reports a 429. Returns false if they have gone on for so long that the quota counts as exhausted. */
  rateLimited(waitMs: number | undefined): boolean;
}

type Limits = Pick<ModelSettings, "maxConcurrency" | "timeoutMs" | "quotaWaitMs">;
type Waiter = PromiseWithResolvers<Permit> & { signal: AbortSignal };

/** Enforces the rate that all processes share, and the concurrency limit. `RetryingCaller` reports each outcome. */
export class RateLimiter {
  readonly #rate: SharedRate;
  readonly #clock: Clock;
  readonly #limits: Limits;
  readonly #concurrency: ConcurrencyLimit;
  readonly #watched = new WeakSet<AbortSignal>();
  #waiting: Waiter[] = [];
  /** The current unbroken series of 429s: when it began, and when its latest delay ends. */
  #throttled: { since: number; until: number } | undefined;
  #isAdmitting = false;
  #wakeUp: AbortController | undefined;
  /** Whether the model has ever answered, which tells an outage from a wrong address. */
  hasAnswered = false;

  constructor(rate: SharedRate, clock: Clock, limits: Limits) {
    this.#rate = rate;
    this.#clock = clock;
    this.#limits = limits;
    this.#concurrency = new ConcurrencyLimit(limits.maxConcurrency, limits.timeoutMs);
  }

  get hasKnownRate(): boolean {
    return this.#rate.isLimited;
  }

  async acquire(signal: AbortSignal, isUrgent = false): Promise<Permit> {
    signal.throwIfAborted();
    if (!this.#watched.has(signal)) {
      this.#watched.add(signal);
      signal.addEventListener("abort", () =>
        this.#rejectWaiters((waiter) => waiter.signal === signal, signal.reason),
      );
    }
    const waiter = { ...Promise.withResolvers<Permit>(), signal };
    if (isUrgent) this.#waiting.unshift(waiter);
    else this.#waiting.push(waiter);
    void this.#admit();
    return waiter.promise;
  }

  async #admit(): Promise<void> {
    if (this.#isAdmitting) return;
    this.#isAdmitting = true;
    try {
      while (this.#waiting.length > 0 && !this.#concurrency.isFull) {
        const untilSlot = this.#rate.untilSlot();
        if (untilSlot === undefined) {
          await this.#rate.renew(Math.min(this.#waiting.length, this.#concurrency.limit));
          continue;
        }
        const waitMs = Math.max(untilSlot, this.#concurrency.nextAt - this.#clock.now());
        if (waitMs > 0) await this.#sleep(waitMs);
        else this.#waiting.shift()?.resolve(this.#permit());
      }
    } catch (error) {
      this.#rejectWaiters(() => true, error);
    } finally {
      this.#isAdmitting = false;
    }
  }

  async #sleep(ms: number): Promise<void> {
    // Waking builds two errors, which is not worth it for one tick of the timer.
    this.#wakeUp = ms > 1 ? new AbortController() : undefined;
    // It rejects only when woken early.
    await this.#clock.sleep(Math.ceil(ms), this.#wakeUp?.signal).catch(() => {});
  }

  #rejectWaiters(shouldReject: (waiter: Waiter) => boolean, reason: unknown): void {
    for (const waiter of this.#waiting.filter(shouldReject)) waiter.reject(reason);
    this.#waiting = this.#waiting.filter((waiter) => !shouldReject(waiter));
    this.#wakeUp?.abort();
  }

  #permit(): Permit {
    const [sentAt, isAlone] = [this.#clock.now(), this.#concurrency.limit <= 1];
    const slot = this.#rate.takeSlot();
    this.#concurrency.sent(sentAt);
    return {
      answered: () => {
        this.hasAnswered = true;
        this.#throttled = undefined;
        this.#concurrency.answered(this.#clock.now(), this.#clock.now() - sentAt);
        this.#admitNext();
      },
      timedOut: () => {
        const wasCongested = this.#concurrency.timedOut(sentAt, isAlone);
        this.#admitNext();
        return wasCongested;
      },
      abandoned: () => {
        this.#concurrency.abandoned();
        this.#admitNext();
      },
      rateLimited: (waitMs) => {
        const isWorthWaiting = this.#isWorthWaiting(waitMs ?? 0);
        if (isWorthWaiting) slot.refused(waitMs);
        this.#concurrency.release();
        this.#admitNext();
        return isWorthWaiting;
      },
    };
  }

  #admitNext(): void {
    this.#wakeUp?.abort();
    void this.#admit();
  }

  #isWorthWaiting(waitMs: number): boolean {
    const now = this.#clock.now();
    const since = this.#throttled && now < this.#throttled.until + MINUTE ? this.#throttled.since : now;
    const isWorthIt = now + waitMs - since <= this.#limits.quotaWaitMs;
    this.#throttled = isWorthIt ? { since, until: now + waitMs } : undefined;
    return isWorthIt;
  }
}
