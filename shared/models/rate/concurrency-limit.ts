/** Limits a process's calls in flight by AIMD, for a server that slows down under load instead of answering 429. */
import { SECOND } from "../../util/clock.ts";

/** The limit at the start. Calls a second then grow by as many each second; more would overshoot a quota by far. */
const STEP = 32;
/** Slow answers alone do not lower the limit below this, since a model may just think for a long time. */
const FLOOR = 4;
/** A second timeout soon after the first lowers the floor to one call, and answers slowly raise it again. */
const FLOOR_STEP = { timeout: 1.5, answer: 1 / 16 };

/** The limit grows with each answer, falls by one with each slow answer, and halves at a timeout. */
export class ConcurrencyLimit {
  readonly #max: number;
  readonly #timeoutMs: number;
  #limit: number;
  #floor = FLOOR;
  #inFlight = 0;
  #latencyMs = SECOND;
  #sentAt = -Infinity;
  #slowAnswerAt = -Infinity;
  #hangsAlone = false;

  constructor(max: number, timeoutMs: number) {
    this.#max = max;
    this.#timeoutMs = timeoutMs;
    this.#limit = Math.min(STEP, max);
  }

  get limit(): number {
    return this.#limit;
  }

  get isFull(): boolean {
    return this.#inFlight >= this.#limit;
  }

  /** When the next call may leave. Calls are paced over a round trip, so that a 429 is seen before all have left. */
  get nextAt(): number {
    return this.#sentAt + Math.min(this.#latencyMs, SECOND) / this.#limit;
  }

  sent(now: number): void {
    this.#inFlight++;
    // Timers tick in whole milliseconds, so several calls may share one.
    this.#sentAt = Math.max(this.nextAt, now - 1);
  }

  answered(now: number, latencyMs: number): void {
    this.#latencyMs = latencyMs;
    this.#hangsAlone = false;
    this.#floor = Math.min(FLOOR, this.#floor + FLOOR_STEP.answer);
    const isSlow = latencyMs > this.#timeoutMs / 3;
    if (isSlow) this.#slowAnswerAt = now;
    this.release(this.#limit + (isSlow ? -1 : Math.min(1, (STEP * (latencyMs / SECOND) ** 2) / this.#limit)));
  }

  /** True if our other calls probably caused the timeout. That needs a recent slow answer, so retries do end. */
  timedOut(sentAt: number, wasAlone: boolean): boolean {
    this.#hangsAlone ||= wasAlone;
    this.#floor = Math.max(1, this.#floor - FLOOR_STEP.timeout);
    this.release(Math.floor(Math.min(this.#limit, this.#inFlight) / 2));
    return !wasAlone && this.#slowAnswerAt >= sentAt - this.#timeoutMs;
  }

  /** For a call that failed or was never made. The next one may take its place at once. */
  abandoned(): void {
    this.#sentAt = -Infinity;
    this.release();
  }

  release(limit = this.#limit): void {
    // If even a lone call hangs, calling one by one only takes longer to fail.
    const floor = this.#hangsAlone ? FLOOR : Math.floor(this.#floor);
    this.#limit = Math.min(this.#max, Math.max(floor, limit));
    this.#inFlight--;
  }
}
