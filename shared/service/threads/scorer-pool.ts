/** Runs the scorer on worker threads, which can be killed, so that a row that hangs or crashes one fails alone. */
import { createRequire } from "node:module";
import { extname } from "node:path";
import type { Tinypool } from "tinypool";
import type { Queue } from "../../ports/queue.ts";
import type { BatchJob } from "../../runs/queue-messages.ts";
import { SECOND } from "../../util/clock.ts";
import { messageOf } from "../../util/errors.ts";
import { variable } from "../../util/variables.ts";
import type { WorkerResult, WorkerSetup, WorkerTask } from "./scorer-worker.ts";

const WORKER = new URL(`./scorer-worker${extname(import.meta.filename)}`, import.meta.url).href;
const HEAP_MB = 512;
const NO_ROW = -1;
/** More than one, to keep a thread busy while a task waits for the disk or the main thread is slow to send more. */
export const TASKS_PER_THREAD = 3;

export class ScorerPool {
  readonly #setup: WorkerSetup;
  readonly #queue: Queue;
  readonly #rowSeconds: number;
  readonly #pools = new Set<Tinypool>();
  readonly #shared: Tinypool | undefined;
  #closed = false;

  constructor(setup: WorkerSetup, queue: Queue, threads: number) {
    this.#setup = { ...setup, env: { ...setup.env } };
    this.#queue = queue;
    this.#rowSeconds = variable(setup.env, "EVALWEIR_ROW_SECONDS");
    this.#shared = threads > 0 ? this.#open(threads, TASKS_PER_THREAD) : undefined;
  }

  async score(job: BatchJob): Promise<void> {
    const together = job.isolated ? undefined : this.#shared;
    const result =
      together && (await this.#run(together, { job, heartbeat: newHeartbeat() }).catch(() => undefined));
    const { published, error } = result ?? (await this.#rowByRow(job));
    for (const [topic, message] of published) await this.#queue.publish(topic, message);
    if (error) throw error;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#pools].map((pool) => pool.destroy()));
  }

  async #rowByRow(job: BatchJob): Promise<WorkerResult> {
    const poisonous = new Map<number, string>();
    while (!this.#closed) {
      const pool = this.#open(1, 1);
      const heartbeat = newHeartbeat();
      try {
        return await this.#run(pool, { job, heartbeat, poisonous });
      } catch (crash) {
        if (heartbeat[1] === NO_ROW || poisonous.has(heartbeat[1]!)) throw crash;
        poisonous.set(heartbeat[1]!, messageOf(crash));
      } finally {
        this.#pools.delete(pool);
        await pool.destroy();
      }
    }
    return { published: [] };
  }

  async #run(pool: Tinypool, task: WorkerTask): Promise<WorkerResult> {
    const hung = new AbortController();
    let lastBeat = 0;
    let silentSeconds = 0;
    const timer = setInterval(() => {
      const beat = task.heartbeat[0]!;
      silentSeconds = beat > 0 && beat === lastBeat ? silentSeconds + 1 : 0;
      lastBeat = beat;
      if (silentSeconds >= this.#rowSeconds)
        hung.abort(new Error(`scoring it took over ${this.#rowSeconds} s`));
      if (pool.threads.length === 0) hung.abort(new Error("no worker thread could be started"));
    }, SECOND);
    try {
      return (await pool.run(task, { signal: hung.signal })) as WorkerResult;
    } catch (crash) {
      throw hung.signal.aborted ? hung.signal.reason : crash;
    } finally {
      clearInterval(timer);
    }
  }

  #open(threads: number, concurrentTasksPerWorker: number): Tinypool {
    // Loaded here, since a small run starts no thread.
    const tinypool = createRequire(import.meta.url)("tinypool") as typeof import("tinypool");
    const pool = new tinypool.Tinypool({
      filename: WORKER,
      workerData: this.#setup,
      minThreads: threads,
      maxThreads: threads,
      concurrentTasksPerWorker,
      useAtomics: false,
      // The flags of a script given with `node -e` keep a worker from starting.
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB, maxYoungGenerationSizeMb: 24 },
    });
    // A worker that dies between tasks is replaced, and its cause reaches the next task that it breaks.
    pool.on("error", () => {});
    this.#pools.add(pool);
    return pool;
  }
}

function newHeartbeat(): Float64Array {
  const heartbeat = new Float64Array(new SharedArrayBuffer(2 * Float64Array.BYTES_PER_ELEMENT));
  heartbeat[1] = NO_ROW;
  return heartbeat;
}
