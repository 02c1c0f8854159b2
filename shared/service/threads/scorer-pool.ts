/** Runs the scorer on worker threads, which can be killed, so that a row that hangs or crashes one fails alone. */
import type { Tinypool } from "tinypool";
import type { Queue } from "../../ports/queue.ts";
import type { BatchJob } from "../../runs/queue-messages.ts";
import { KillableThreads } from "./killable.ts";
import type { WorkerResult, WorkerSetup } from "./scorer-worker.ts";

/** More than one, to keep a thread busy while a task waits for the disk or the main thread is slow to send more. */
export const TASKS_PER_THREAD = 3;

export class ScorerPool {
  readonly #queue: Queue;
  readonly #threads: KillableThreads<{ job: BatchJob }, WorkerResult>;
  readonly #shared: Tinypool | undefined;

  constructor(setup: WorkerSetup, queue: Queue, threads: number) {
    this.#queue = queue;
    this.#threads = new KillableThreads("scorer-worker", setup);
    const size = { minThreads: threads, maxThreads: threads, concurrentTasksPerWorker: TASKS_PER_THREAD };
    this.#shared = threads > 0 ? this.#threads.open(size) : undefined;
  }

  async score(job: BatchJob): Promise<void> {
    const result = await this.#threads.run({ job }, job.isolated ? undefined : this.#shared);
    for (const [topic, message] of result?.published ?? []) await this.#queue.publish(topic, message);
    if (result?.error) throw result.error;
  }

  close(): Promise<void> {
    return this.#threads.close();
  }
}
