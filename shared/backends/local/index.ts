/** Opens the local backend in a home folder: folders as buckets, SQLite as the store, and a queue in memory. */
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Backend, Log } from "../../ports/backend.ts";
import { type Clock, systemClock } from "../../util/clock.ts";
import { messageOf, Refusal } from "../../util/errors.ts";
import { FolderBucket } from "./folder-bucket.ts";
import { HomeLock } from "./home-lock.ts";
import { MemoryQueue } from "./memory-queue.ts";
import { SqliteStore } from "./sqlite-store.ts";

const BUCKETS = { datasets: "inbox", results: "results", work: "work" };

export interface LocalBackend extends Backend {
  /** An absolute path. */
  home: string;
  queue: MemoryQueue;
  /** Drops waiting messages, and waits for the handlers that are running. */
  close(): Promise<void>;
}

/** Any number of processes and threads may open one home. Each has a queue of its own. */
export function openLocalBackend(folder: string, options: { log?: Log; clock?: Clock } = {}): LocalBackend {
  const { clock = systemClock, log = (): void => {} } = options;
  const home = resolve(folder);
  const { lock, store } = openHome(home, clock);
  const queue = new MemoryQueue({ log });
  return {
    home,
    buckets: BUCKETS,
    bucket: (name) => new FolderBucket(name, home, lock, { flushes: name !== BUCKETS.work }),
    queue,
    store,
    clock,
    log,
    async close() {
      queue.close();
      await queue.idle();
      store.close();
      lock.close();
    },
  };
}

function openHome(home: string, clock: Clock): { lock: HomeLock; store: SqliteStore } {
  try {
    for (const bucket of Object.values(BUCKETS)) mkdirSync(join(home, bucket), { recursive: true });
    const lock = new HomeLock(join(home, ".lock"));
    return { lock, store: lock.holdBlocking(() => new SqliteStore(join(home, "store.sqlite"), clock)) };
  } catch (cause) {
    throw new Refusal(
      "unusable_home",
      `Cannot keep results in ${home} (${messageOf(cause)}). Choose a writable local folder with --home.`,
      { cause },
    );
  }
}
