/** Admits a process's calls to one model in order, and slows them down after a 429 or a timeout. */
import { type Clock, MINUTE, SECOND } from "../../util/clock.ts";
import type { ModelSettings } from "../settings.ts";
import { CongestionDetector } from "./congestion.ts";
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

const INITIAL_CONCURRENCY = 32;
/**
 * With no known rate, calls a second grow by this much each second. Any faster would overshoot before the first
 * 429.
 */
const ACCELERATION = 32;
/** This many 429s among the last 16 calls mean a quota. Shared capacity returns an occasional one at any rate. */
const QUOTA_429_COUNT = 4;

/** Enforces the rate that all processes share, and an adaptive concurrency. `RetryingCaller` reports each outcome. */
export class RateLimiter {
  readonly #rate: SharedRate;
  readonly #clock: Clock;
  readonly #limits: Limits;
  readonly #congestion: CongestionDetector;
  readonly #watched = new WeakSet<AbortSignal>();
  #waiting: Waiter[] = [];
  #inFlight = 0;
  #concurrency: number;
  /** With no known rate, concurrent calls are spread over this time: the latest latency, up to a second. */
  #spreadMs = SECOND / 4;
  #spreadUntil = 0;
  #recent429s: boolean[] = [];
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
    this.#congestion = new CongestionDetector(limits.timeoutMs);
    this.#concurrency = Math.min(INITIAL_CONCURRENCY, limits.maxConcurrency);
  }

  get hasKnownRate(): boolean {
    return this.#rate.rpm !== undefined;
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
      while (this.#waiting.length > 0 && this.#inFlight < this.#concurrency) {
        const untilSlot = this.#rate.untilSlot();
        if (untilSlot === undefined) {
          await this.#rate.renew(Math.min(this.#waiting.length, this.#concurrency));
          continue;
        }
        const waitMs = Math.max(untilSlot, this.hasKnownRate ? 0 : this.#spreadUntil - this.#clock.now());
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
    this.#wakeUp = new AbortController();
    // It rejects only when woken early.
    await this.#clock.sleep(Math.ceil(ms), this.#wakeUp.signal).catch(() => {});
  }

  #rejectWaiters(shouldReject: (waiter: Waiter) => boolean, reason: unknown): void {
    for (const waiter of this.#waiting.filter(shouldReject)) waiter.reject(reason);
    this.#waiting = this.#waiting.filter((waiter) => !shouldReject(waiter));
    this.#wakeUp?.abort();
  }

  #permit(): Permit {
    const [sentAt, rpm] = [this.#clock.now(), this.#rate.rpm];
    const isAlone = this.#concurrency <= 1;
    this.#rate.takeSlot();
    this.#inFlight++;
    this.#spreadUntil = Math.max(this.#spreadUntil, sentAt - 1) + this.#spreadMs / this.#concurrency;
    return {
      answered: () => {
        this.hasAnswered = true;
        this.#throttled = undefined;
        this.#countRecent429s(false);
        this.#release(this.#concurrency + this.#adaptTo(this.#clock.now() - sentAt));
      },
      timedOut: () => {
        const wasCongested = this.#congestion.timedOut(sentAt, isAlone);
        this.#release(Math.floor(Math.min(this.#concurrency, this.#inFlight) / 2));
        return wasCongested;
      },
      abandoned: () => {
        this.#spreadUntil = 0;
        this.#release(this.#concurrency);
      },
      rateLimited: (waitMs) => {
        const isWorthWaiting = this.#isWorthWaiting(waitMs ?? 0);
        const isQuota = this.#countRecent429s(true) >= QUOTA_429_COUNT || waitMs !== undefined;
        this.#rate.rateLimited(sentAt, isWorthWaiting && isQuota ? { waitMs, rpm } : undefined);
        this.#release(this.#concurrency);
        return isWorthWaiting;
      },
    };
  }

  /** Adapts to a reply's latency, and returns the change in concurrency. */
  #adaptTo(latencyMs: number): number {
    this.#spreadMs = Math.min(latencyMs, SECOND);
    this.#spreadUntil = Math.min(this.#spreadUntil, this.#clock.now() + this.#spreadMs / this.#concurrency);
    if (this.#congestion.answered(this.#clock.now(), latencyMs) === "slowly") return -1;
    return this.hasKnownRate
      ? 1
      : Math.min(1, (ACCELERATION * (latencyMs / SECOND) ** 2) / this.#concurrency);
  }

  #release(concurrency: number): void {
    this.#concurrency = Math.min(
      this.#limits.maxConcurrency,
      Math.max(this.#congestion.minConcurrency, concurrency),
    );
    this.#inFlight--;
    this.#wakeUp?.abort();
    void this.#admit();
  }

  /** Records a call's outcome, and returns how many of the last 16 were 429s. */
  #countRecent429s(was429: boolean): number {
    this.#recent429s = [...this.#recent429s.slice(-15), was429];
    return this.#recent429s.filter(Boolean).length;
  }

  #isWorthWaiting(waitMs: number): boolean {
    const now = this.#clock.now();
    const since = this.#throttled && now < this.#throttled.until + MINUTE ? this.#throttled.since : now;
    const isWorthIt = now + waitMs - since <= this.#limits.quotaWaitMs;
    this.#throttled = isWorthIt ? { since, until: now + waitMs } : undefined;
    return isWorthIt;
  }
}
