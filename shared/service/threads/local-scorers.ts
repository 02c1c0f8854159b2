import { availableParallelism } from "node:os";
import type { BatchJob } from "../../runs/queue-messages.ts";
import { batchId } from "../../runs/scorer/commit.ts";
import { scoreBatch, type ScoreOptions } from "../../runs/scorer/score-batch.ts";
import { getRun, releaseRun } from "../../runs/store.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { type Env, variable } from "../../util/variables.ts";
import { ScorerPool, TASKS_PER_THREAD } from "./scorer-pool.ts";

/** Below this much input, starting a thread takes longer than scoring. */
const SMALL_INPUT_BYTES = 8 << 20;
const MAX_DEFAULT_THREADS = 8;

type Lane = "here" | "pool";

export function threadsOf(env: Env): number {
  return variable(env, "EVALWEIR_WORKERS") ?? Math.min(availableParallelism(), MAX_DEFAULT_THREADS);
}

/**
 * Decides on which thread a batch is scored. Waiting for a model needs none of its own; the user's code gets one
 * that can be killed; computed metrics get all, the main one included unless it has requests to answer.
 */
export class LocalScorers {
  readonly #runtime: Runtime;
  readonly #threads: number;
  readonly #waiting: ((lane: Lane) => void)[] = [];
  /** The run of each batch that is being scored, or waits for a thread. */
  readonly #underway = new Map<string, string>();
  #free: Lane[] = ["here"];
  #pool: ScorerPool | undefined;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#threads = threadsOf(runtime.settings.env);
  }

  /** Starts the threads ahead of their first batch, if this much input will need them. */
  expect(inputBytes: number): void {
    if (inputBytes >= SMALL_INPUT_BYTES && this.#threads > 1) this.#openPool(this.#threads - 1);
  }

  keepMainThreadFree(): void {
    this.#openPool(this.#threads);
    this.#free = this.#free.filter((lane) => lane !== "here");
  }

  /** A slow batch is sent again as overdue, which is needless while it is being scored here. */
  async score(job: BatchJob, options: ScoreOptions): Promise<void> {
    const id = batchId(job.run, job.batch);
    if (this.#underway.has(id)) return;
    this.#underway.set(id, job.run);
    await this.#dispatch(job, options).finally(() => this.#underway.delete(id));
  }

  async close(): Promise<void> {
    const runs = [...new Set(this.#underway.values())];
    await Promise.all([this.#pool?.close(), ...runs.map((run) => releaseRun(this.#runtime, run))]);
  }

  async #dispatch(job: BatchJob, options: ScoreOptions): Promise<void> {
    const { store, settings } = this.#runtime;
    const frozen = (await getRun(store, job.run))?.data.frozen;
    const canMove = frozen?.kind === "computed" || settings.portable;
    if (canMove && (job.isolated || frozen?.kind === "custom"))
      return this.#openPool(this.#threads).score(job);
    if (frozen?.kind !== "computed") return scoreBatch(this.#runtime, job, options);

    this.expect(frozen.inputBytes);
    const lane = this.#free.pop() ?? (await new Promise<Lane>((resolve) => this.#waiting.push(resolve)));
    try {
      options.signal?.throwIfAborted();
      await (lane === "here" ? scoreBatch(this.#runtime, job, options) : this.#pool!.score(job));
    } finally {
      this.#release(lane);
    }
  }

  #release(lane: Lane): void {
    const next = this.#waiting.shift();
    if (next) next(lane);
    else this.#free.push(lane);
  }

  #openPool(threads: number): ScorerPool {
    if (this.#pool) return this.#pool;
    const { settings, queue, profile } = this.#runtime;
    this.#pool = new ScorerPool({ env: settings.env, home: profile.home }, queue, threads);
    for (let lane = 0; lane < threads * TASKS_PER_THREAD; lane++) this.#release("pool");
    return this.#pool;
  }
}
