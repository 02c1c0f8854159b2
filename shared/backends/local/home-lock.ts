/** A mutex for all the processes and threads that share a home. */
import { DatabaseSync } from "node:sqlite";
import { MINUTE } from "../../util/clock.ts";

/** Locks an empty SQLite database, since Node has no file locks. The kernel releases the lock if its holder dies. */
export class HomeLock {
  readonly #database: DatabaseSync;

  constructor(path: string) {
    this.#database = new DatabaseSync(path, { timeout: MINUTE });
    this.#database.exec("PRAGMA journal_mode = MEMORY");
  }

  /** `work` must be synchronous and brief: others block while they wait. */
  hold<T>(work: () => T): T {
    this.#database.exec("BEGIN IMMEDIATE");
    try {
      return work();
    } finally {
      this.#database.exec("ROLLBACK");
    }
  }

  close(): void {
    if (this.#database.isOpen) this.#database.close();
  }
}
