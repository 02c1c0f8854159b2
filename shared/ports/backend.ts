/** The infrastructure that the stages run on: buckets, a queue, a store, a clock and a log. */
import type { Clock } from "../util/clock.ts";
import type { Bucket } from "./bucket.ts";
import type { Queue } from "./queue.ts";
import type { Fields, Store } from "./store.ts";

/** Writes a structured log entry. Entries carry ids and counts, never row text. */
export type Log = (severity: "INFO" | "WARNING" | "ERROR", message: string, fields?: Fields) => void;

export interface Backend {
  /** Locally a bucket is a folder: under the home, or anywhere if its name is an absolute path. */
  bucket(name: string): Bucket;
  /** The names of the buckets for dropped files, for results, and for what unfinished runs keep. */
  buckets: { datasets: string; results: string; work: string };
  queue: Queue;
  store: Store;
  clock: Clock;
  log: Log;
}
