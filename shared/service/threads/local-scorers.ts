/** Decides on which thread of the local host a run's batch is scored. */
import { availableParallelism } from "node:os";
import type { BatchJob } from "../../runs/queue-messages.ts";
import { batchId } from "../../runs/scorer/commit-batch.ts";
import { scoreBatch, type ScoreOptions } from "../../runs/scorer/score-batch.ts";
import { getRun, releaseRun } from "../../runs/store.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { type Env, variable } from "../../util/variables.ts";
import { ScorerPool, TASKS_PER_THREAD } from "./scorer-pool.ts";

/** Below this much input, starting a thread takes longer than scoring. */
const SMALL_INPUT_BYTES = 8 << 20;
const MAX_DEFAULT_THREADS = 8;

type Slot = "main" | "pool";

export function threadsOf(env: Env): number {
  return variable(env, "EVALWEIR_WORKERS") ?? Math.min(availableParallelism(), MAX_DEFAULT_THREADS);
}

/**
 * Batches that wait for a model stay on the main thread. Custom metrics get a worker, which can be killed. Computed
 * metrics use all threads, including the main one unless it serves requests.
 */
export class LocalScorers {
  readonly #runtime: Runtime;
  readonly #threads: number;
  readonly #waiting: ((slot: Slot) => void)[] = [];
  /** The run of each batch that is being scored, or waits for a thread. */
  readonly #inProgress = new Map<string, string>();
  #free: Slot[] = ["main"];
  #pool: ScorerPool | undefined;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#threads = threadsOf(runtime.settings.env);
  }

  /** Starts the threads ahead of their first batch, if this much input will need them. */
  warmUp(inputBytes: number): void {
    if (inputBytes >= SMALL_INPUT_BYTES && this.#threads > 1) this.#openPool(this.#threads - 1);
  }

  keepMainThreadFree(): void {
    this.#openPool(this.#threads);
    this.#free = this.#free.filter((slot) => slot !== "main");
  }

  /** Ignores a batch that is being scored here already. The splitter resends a slow one as overdue. */
  async score(job: BatchJob, options: ScoreOptions): Promise<void> {
    const id = batchId(job.run, job.batch);
    if (this.#inProgress.has(id)) return;
    this.#inProgress.set(id, job.run);
    await this.#dispatch(job, options).finally(() => this.#inProgress.delete(id));
  }

  async close(): Promise<void> {
    const runs = [...new Set(this.#inProgress.values())];
    await Promise.all([this.#pool?.close(), ...runs.map((run) => releaseRun(this.#runtime, run))]);
  }

  async #dispatch(job: BatchJob, options: ScoreOptions): Promise<void> {
    const { store, settings } = this.#runtime;
    const setup = (await getRun(store, job.run))?.data.frozen;
    const canUseThread = setup?.kind === "computed" || settings.portable;
    if (canUseThread && (job.isolated || setup?.kind === "custom"))
      return this.#openPool(this.#threads).score(job);
    if (setup?.kind !== "computed") return scoreBatch(this.#runtime, job, options);

    this.warmUp(setup.inputBytes);
    const slot = this.#free.pop() ?? (await new Promise<Slot>((resolve) => this.#waiting.push(resolve)));
    try {
      options.signal?.throwIfAborted();
      await (slot === "main" ? scoreBatch(this.#runtime, job, options) : this.#pool!.score(job));
    } finally {
      this.#release(slot);
    }
  }

  #release(slot: Slot): void {
    const next = this.#waiting.shift();
    if (next) next(slot);
    else this.#free.push(slot);
  }

  #openPool(threads: number): ScorerPool {
    if (this.#pool) return this.#pool;
    const { settings, queue, profile } = this.#runtime;
    this.#pool = new ScorerPool({ env: settings.env, home: profile.home }, queue, threads);
    for (let slot = 0; slot < threads * TASKS_PER_THREAD; slot++) this.#release("pool");
    return this.#pool;
  }
}
