/** Worker threads that are killed if they hang, and the search for the row that hung or crashed one. */
import { createRequire } from "node:module";
import { extname } from "node:path";
import type { Options, Tinypool } from "tinypool";
import { SECOND } from "../../util/clock.ts";
import { messageOf } from "../../util/errors.ts";
import { type Env, variable } from "../../util/variables.ts";
import { newHeartbeat, NO_ROW, type Watched } from "./heartbeat.ts";

const HEAP_MB = 512;

/** The threads of one entry point, whose default export takes a `Task`. */
export class KillableThreads<Task, Result> {
  readonly #options: Partial<Options>;
  readonly #rowSeconds: number;
  readonly #pools = new Set<Tinypool>();
  #closed = false;

  /** `entry` is a file beside this one, without its extension. */
  constructor(entry: string, setup: { env: Env }) {
    this.#rowSeconds = variable(setup.env, "EVALWEIR_ROW_SECONDS");
    this.#options = {
      filename: new URL(`./${entry}${extname(import.meta.filename)}`, import.meta.url).href,
      workerData: { ...setup, env: { ...setup.env } },
      useAtomics: false,
      // The flags of a script given with `node -e` keep a worker from starting.
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB, maxYoungGenerationSizeMb: 24 },
    };
  }

  open(size: Partial<Options>): Tinypool {
    // Loaded here, since a small run starts no thread.
    const tinypool = createRequire(import.meta.url)("tinypool") as typeof import("tinypool");
    const pool = new tinypool.Tinypool({ ...this.#options, ...size });
    // A worker that dies between tasks is replaced, and its cause reaches the next task that it breaks.
    pool.on("error", () => {});
    this.#pools.add(pool);
    return pool;
  }

  /**
   * Runs the task in `pool`. If there is none, or its thread dies, runs it row by row on a thread of its own.
   * Undefined if the threads were closed.
   */
  async run(task: Task, pool: Tinypool | undefined): Promise<Result | undefined> {
    const result =
      pool && (await this.#watch(pool, { ...task, heartbeat: newHeartbeat() }).catch(() => undefined));
    return result ?? this.#rowByRow(task);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#pools].map((pool) => pool.destroy()));
  }

  async #rowByRow(task: Task): Promise<Result | undefined> {
    const poisonous = new Map<number, string>();
    while (!this.#closed) {
      const pool = this.open({ minThreads: 1, maxThreads: 1 });
      const heartbeat = newHeartbeat();
      try {
        return await this.#watch(pool, { ...task, heartbeat, poisonous });
      } catch (crash) {
        if (heartbeat[1] === NO_ROW || poisonous.has(heartbeat[1]!)) throw crash;
        poisonous.set(heartbeat[1]!, messageOf(crash));
      } finally {
        this.#pools.delete(pool);
        await pool.destroy();
      }
    }
    return undefined;
  }

  async #watch(pool: Tinypool, task: Task & Watched): Promise<Result> {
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
      return (await pool.run(task, { signal: hung.signal })) as Result;
    } catch (crash) {
      throw hung.signal.aborted ? hung.signal.reason : crash;
    } finally {
      clearInterval(timer);
    }
  }
}
