/** The time limit of a custom metric on one row. */
import { SECOND } from "../util/clock.ts";
import { RowFailure } from "../util/errors.ts";

/** Pauses while the row waits for the judge, since a rate limit is not the row's fault. */
export class RowTimer {
  readonly expiry: Promise<never>;
  readonly #expire: () => void;
  #left: number;
  #since = 0;
  #pauses = 1;
  #timeout: NodeJS.Timeout | undefined;

  constructor(seconds: number) {
    const { promise, reject } = Promise.withResolvers<never>();
    this.expiry = promise;
    this.#expire = () =>
      reject(new RowFailure("timed_out", `no score after ${seconds} s; raise timeout_seconds`));
    this.#left = seconds * SECOND;
    this.#resume();
  }

  pausedFor<T>(waiting: Promise<T>): Promise<T> {
    this.stop();
    const answer = waiting.finally(() => this.#resume());
    // Code that has not awaited it yet must not end the process.
    answer.catch(() => {});
    return answer;
  }

  stop(): void {
    if (this.#pauses++ > 0) return;
    clearTimeout(this.#timeout);
    this.#left -= performance.now() - this.#since;
  }

  #resume(): void {
    if (--this.#pauses > 0) return;
    this.#since = performance.now();
    this.#timeout = setTimeout(this.#expire, Math.max(this.#left, 0));
  }
}
