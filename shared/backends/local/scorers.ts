import { availableParallelism } from "node:os";
import { countSetting } from "../../count-setting.ts";
import { batchId } from "../../pipeline/commit.ts";
import type { BatchJob } from "../../pipeline/messages.ts";
import type { Pipeline } from "../../pipeline/pipeline.ts";
import { getRun } from "../../pipeline/run-store.ts";
import { scoreBatch, type ScoreOptions } from "../../pipeline/score.ts";
import { leaveRun } from "../../pipeline/stop.ts";
import type { Env } from "../../spec/settings.ts";
import { ScorerPool, TASKS_PER_THREAD } from "../scorer-pool.ts";

/** Below this much input, starting a thread takes longer than scoring. */
const SMALL_INPUT_BYTES = 8 << 20;
const MAX_DEFAULT_THREADS = 8;

type Lane = "here" | "pool";

export function threadsOf(env: Env): number {
  return countSetting(env, "EVALWEIR_WORKERS") ?? Math.min(availableParallelism(), MAX_DEFAULT_THREADS);
}

/**
 * Decides on which thread a batch is scored. Waiting for a model needs none of its own; the user's code gets one
 * that can be killed; computed metrics get all, the main one included unless it has requests to answer.
 */
export class LocalScorers {
  readonly #pipeline: Pipeline;
  readonly #home: string;
  readonly #threads: number;
  readonly #waiting: ((lane: Lane) => void)[] = [];
  /** The run of each batch that is being scored, or waits for a thread. */
  readonly #underway = new Map<string, string>();
  #free: Lane[] = ["here"];
  #pool: ScorerPool | undefined;

  constructor(pipeline: Pipeline, home: string) {
    this.#pipeline = pipeline;
    this.#home = home;
    this.#threads = threadsOf(pipeline.settings.env);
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
    await this.#dispatch(job, { ...options, mayOverrun: true }).finally(() => this.#underway.delete(id));
  }

  async close(): Promise<void> {
    const runs = [...new Set(this.#underway.values())];
    await Promise.all([this.#pool?.close(), ...runs.map((run) => leaveRun(this.#pipeline, run))]);
  }

  async #dispatch(job: BatchJob, options: ScoreOptions): Promise<void> {
    const { store, settings } = this.#pipeline;
    const frozen = (await getRun(store, job.run))?.data.frozen;
    const canMove = frozen?.kind === "computed" || settings.portable;
    if (canMove && (job.isolated || frozen?.kind === "custom"))
      return this.#openPool(this.#threads).score(job);
    if (frozen?.kind !== "computed") return scoreBatch(this.#pipeline, job, options);

    this.expect(frozen.inputBytes);
    const lane = this.#free.pop() ?? (await new Promise<Lane>((resolve) => this.#waiting.push(resolve)));
    try {
      options.signal?.throwIfAborted();
      await (lane === "here" ? scoreBatch(this.#pipeline, job, options) : this.#pool!.score(job));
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
    const { settings, queue } = this.#pipeline;
    this.#pool = new ScorerPool({ env: settings.env, home: this.#home }, queue, threads);
    for (let lane = 0; lane < threads * TASKS_PER_THREAD; lane++) this.#release("pool");
    return this.#pool;
  }
}
