import { type Clock, MINUTE, SECOND } from "../../util/clock.ts";
import type { ModelSettings } from "../settings.ts";
import { Crowding } from "./congestion.ts";
import type { SharedRate } from "./shared-rate.ts";

/** Leave to make one call. Exactly one method must be called when the call is over. */
export interface Permit {
  answered(): void;
  /** True if the server was busy with our other calls, so that the delay says nothing about this one. */
  timedOut(): boolean;
  /** The call failed in a way that says nothing about load, or was never made. */
  abandoned(): void;
  /** A 429. False if the quota has been gone for too long to wait any more. */
  refused(waitMs: number | undefined): boolean;
}

type Limits = Pick<ModelSettings, "maxConcurrency" | "timeoutMs" | "quotaWaitMs">;
type Waiter = PromiseWithResolvers<Permit> & { signal: AbortSignal };

const FIRST_WINDOW = 32;
/** Without a known rate, calls a second rise by this much each second. Faster, many leave before a 429 is heard. */
const ACCELERATION = 32;
/** Shared capacity refuses the odd call at any rate. Only this many of the latest 16 mean a quota. */
const TELLING_REFUSALS = 4;

/** Lets one process's calls to one model through in order, within the shared rate and a window of concurrency. */
export class Gate {
  readonly #rate: SharedRate;
  readonly #clock: Clock;
  readonly #limits: Limits;
  readonly #crowding: Crowding;
  readonly #watched = new WeakSet<AbortSignal>();
  #waiting: Waiter[] = [];
  #inFlight = 0;
  #window: number;
  /** Without a known rate, a window's calls are spread over the time of a reply, up to a second. */
  #spreadMs = SECOND / 4;
  #spreadUntil = 0;
  #latestWereRefused: boolean[] = [];
  #drought: { since: number; until: number } | undefined;
  #isAdmitting = false;
  #nap: AbortController | undefined;
  /** Tells an outage from a wrong address. */
  hasAnswered = false;

  constructor(rate: SharedRate, clock: Clock, limits: Limits) {
    this.#rate = rate;
    this.#clock = clock;
    this.#limits = limits;
    this.#crowding = new Crowding(limits.timeoutMs);
    this.#window = Math.min(FIRST_WINDOW, limits.maxConcurrency);
  }

  get isPaced(): boolean {
    return this.#rate.rpm !== undefined;
  }

  async enter(signal: AbortSignal): Promise<Permit> {
    signal.throwIfAborted();
    if (!this.#watched.has(signal)) {
      this.#watched.add(signal);
      signal.addEventListener("abort", () =>
        this.#dismiss((waiter) => waiter.signal === signal, signal.reason),
      );
    }
    const waiter = { ...Promise.withResolvers<Permit>(), signal };
    this.#waiting.push(waiter);
    void this.#admit();
    return waiter.promise;
  }

  async #admit(): Promise<void> {
    if (this.#isAdmitting) return;
    this.#isAdmitting = true;
    try {
      while (this.#waiting.length > 0 && this.#inFlight < this.#window) {
        const untilTurn = this.#rate.untilTurn();
        if (untilTurn === undefined) {
          await this.#rate.renew(Math.min(this.#waiting.length, this.#window));
          continue;
        }
        const waitMs = Math.max(untilTurn, this.isPaced ? 0 : this.#spreadUntil - this.#clock.now());
        if (waitMs > 0) await this.#sleep(waitMs);
        else this.#waiting.shift()?.resolve(this.#permit());
      }
    } catch (error) {
      this.#dismiss(() => true, error);
    } finally {
      this.#isAdmitting = false;
    }
  }

  async #sleep(ms: number): Promise<void> {
    this.#nap = new AbortController();
    // It rejects only when woken early.
    await this.#clock.sleep(Math.ceil(ms), this.#nap.signal).catch(() => {});
  }

  #dismiss(isDismissed: (waiter: Waiter) => boolean, reason: unknown): void {
    for (const waiter of this.#waiting.filter(isDismissed)) waiter.reject(reason);
    this.#waiting = this.#waiting.filter((waiter) => !isDismissed(waiter));
    this.#nap?.abort();
  }

  #permit(): Permit {
    const [sentAt, rpm] = [this.#clock.now(), this.#rate.rpm];
    const isAlone = this.#window <= 1;
    this.#rate.takeTurn();
    this.#inFlight++;
    this.#spreadUntil = Math.max(this.#spreadUntil, sentAt - 1) + this.#spreadMs / this.#window;
    return {
      answered: () => {
        this.hasAnswered = true;
        this.#drought = undefined;
        this.#note(false);
        this.#leave(this.#window + this.#adaptTo(this.#clock.now() - sentAt));
      },
      timedOut: () => {
        const wasCrowdedOut = this.#crowding.timedOut(sentAt, isAlone);
        this.#leave(Math.floor(Math.min(this.#window, this.#inFlight) / 2));
        return wasCrowdedOut;
      },
      abandoned: () => {
        this.#spreadUntil = 0;
        this.#leave(this.#window);
      },
      refused: (waitMs) => {
        const isWorthWaiting = this.#isWorthWaiting(waitMs ?? 0);
        const isQuota = this.#note(true) >= TELLING_REFUSALS || waitMs !== undefined;
        this.#rate.refused(sentAt, isWorthWaiting && isQuota ? { waitMs, rpm } : undefined);
        this.#leave(this.#window);
        return isWorthWaiting;
      },
    };
  }

  /** Returns by how much the window changes. */
  #adaptTo(latencyMs: number): number {
    this.#spreadMs = Math.min(latencyMs, SECOND);
    this.#spreadUntil = Math.min(this.#spreadUntil, this.#clock.now() + this.#spreadMs / this.#window);
    if (this.#crowding.answered(this.#clock.now(), latencyMs) === "slowly") return -1;
    return this.isPaced ? 1 : Math.min(1, (ACCELERATION * (latencyMs / SECOND) ** 2) / this.#window);
  }

  #leave(window: number): void {
    this.#window = Math.min(this.#limits.maxConcurrency, Math.max(this.#crowding.smallestWindow, window));
    this.#inFlight--;
    this.#nap?.abort();
    void this.#admit();
  }

  /** Returns how many of the latest calls were refused. */
  #note(wasRefused: boolean): number {
    this.#latestWereRefused = [...this.#latestWereRefused.slice(-15), wasRefused];
    return this.#latestWereRefused.filter(Boolean).length;
  }

  #isWorthWaiting(waitMs: number): boolean {
    const now = this.#clock.now();
    const since = this.#drought && now < this.#drought.until + MINUTE ? this.#drought.since : now;
    const isWorthIt = now + waitMs - since <= this.#limits.quotaWaitMs;
    this.#drought = isWorthIt ? { since, until: now + waitMs } : undefined;
    return isWorthIt;
  }
}
