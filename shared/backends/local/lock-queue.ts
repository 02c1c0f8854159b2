/** Waits for an SQLite lock without blocking the thread, since a backup or a suspended process may hold it for long. */
import { setTimeout } from "node:timers/promises";
import { MINUTE } from "../../util/clock.ts";

/** How long SQLite itself waits for a lock. The thread is blocked meanwhile. */
export const BLOCKING_WAIT_MS = 3;
export const LONGEST_WAIT_MS = MINUTE;
const LONGEST_PAUSE_MS = 50;
const SQLITE_BUSY = 5;

/** Work that finds the lock taken waits in order, and only the first in line tries again. */
export class LockQueue {
  readonly #path: string;
  #last: Promise<unknown> | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  /** `work` is synchronous, and must have no effect if it finds the lock taken. */
  async run<T>(work: () => T): Promise<T> {
    try {
      if (!this.#last) return work();
    } catch (error) {
      if (!isBusy(error)) throw error;
    }
    const deadline = performance.now() + LONGEST_WAIT_MS;
    const retry = (): Promise<T> => this.#retry(work, deadline);
    const queued = (this.#last ?? setTimeout(1)).then(retry, retry);
    this.#last = queued;
    try {
      return await queued;
    } finally {
      if (this.#last === queued) this.#last = undefined;
    }
  }

  async #retry<T>(work: () => T, deadline: number): Promise<T> {
    for (let pause = 1; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      try {
        return work();
      } catch (error) {
        if (!isBusy(error)) throw error;
        if (performance.now() > deadline) {
          const message = `${this.#path} has been locked for a minute. Look for a backup or a suspended evalweir.`;
          throw new Error(message, { cause: error });
        }
      }
      await setTimeout(pause);
    }
  }
}

export function isBusy(error: unknown): boolean {
  // The higher bits of an error code give the reason.
  return (((error as { errcode?: number }).errcode ?? 0) & 0xff) === SQLITE_BUSY;
}
