/** Detects a server that slows down under load instead of answering 429. */

const DEFAULT_MIN_CONCURRENCY = 4;
/** After a timeout, the minimum concurrency rises by one for this many answers. */
const ANSWERS_PER_STEP = 16;

/** Tells a congested server, which needs fewer calls in flight, from a call or a server that hangs. */
export class CongestionDetector {
  readonly #timeoutMs: number;
  #minConcurrency = DEFAULT_MIN_CONCURRENCY;
  #slowAnswerAt = -Infinity;
  #hangsAlone = false;

  constructor(timeoutMs: number) {
    this.#timeoutMs = timeoutMs;
  }

  /** Slow answers alone do not lower the concurrency below this, since a model may just think for a long time. */
  get minConcurrency(): number {
    // If even a lone call hangs, calling one by one only takes longer to fail.
    return this.#hangsAlone ? DEFAULT_MIN_CONCURRENCY : Math.floor(this.#minConcurrency);
  }

  answered(now: number, latencyMs: number): "slowly" | "in time" {
    this.#hangsAlone = false;
    this.#minConcurrency = Math.min(DEFAULT_MIN_CONCURRENCY, this.#minConcurrency + 1 / ANSWERS_PER_STEP);
    if (latencyMs <= this.#timeoutMs / 3) return "in time";
    this.#slowAnswerAt = now;
    return "slowly";
  }

  /**
   * True if congestion probably caused the timeout. That needs a recent slow answer, so retries cannot go on for
   * ever.
   */
  timedOut(sentAt: number, wasAlone: boolean): boolean {
    this.#hangsAlone ||= wasAlone;
    this.#minConcurrency = Math.max(1, this.#minConcurrency - 1.5);
    return !wasAlone && this.#slowAnswerAt >= sentAt - this.#timeoutMs;
  }
}
