import { DatabaseSync } from "node:sqlite";
import { MINUTE } from "../../util/clock.ts";

/**
 * A mutex for every process and thread that shares a home. Node has no file locks, but SQLite does,
 * and the kernel releases them when their holder is killed. The database itself stays empty.
 */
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
