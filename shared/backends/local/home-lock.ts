/** A mutex for all the processes and threads that share a home. */
import { DatabaseSync } from "node:sqlite";
import { BLOCKING_WAIT_MS, LockQueue, LONGEST_WAIT_MS } from "./lock-queue.ts";

/** Locks an empty SQLite database, since Node has no file locks. The kernel releases the lock if its holder dies. */
export class HomeLock {
  readonly #database: DatabaseSync;
  readonly #queue: LockQueue;

  constructor(path: string) {
    this.#database = new DatabaseSync(path, { timeout: LONGEST_WAIT_MS });
    this.#database.exec(`PRAGMA journal_mode = MEMORY; PRAGMA busy_timeout = ${BLOCKING_WAIT_MS}`);
    this.#queue = new LockQueue(path);
  }

  /** `work` must be synchronous and brief, since others wait for it. */
  hold<T>(work: () => T): Promise<T> {
    return this.#queue.run(() => this.#locked(work));
  }

  /** Blocks the thread while it waits, so it is only for opening the home. */
  holdBlocking<T>(work: () => T): T {
    this.#database.exec(`PRAGMA busy_timeout = ${LONGEST_WAIT_MS}`);
    try {
      return this.#locked(work);
    } finally {
      this.#database.exec(`PRAGMA busy_timeout = ${BLOCKING_WAIT_MS}`);
    }
  }

  close(): void {
    if (this.#database.isOpen) this.#database.close();
  }

  #locked<T>(work: () => T): T {
    this.#database.exec("BEGIN IMMEDIATE");
    try {
      return work();
    } finally {
      this.#database.exec("ROLLBACK");
    }
  }
}
