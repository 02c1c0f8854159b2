/** Worker threads that compute live events' built-in metrics and make traces' events, so that a slow one holds up no other. */
import pLimit from "p-limit";
import pTimeout from "p-timeout";
import type { Tinypool } from "tinypool";
import type { Computed, ComputeTask } from "../../monitors/scorer/compute.ts";
import type { TraceOutcome, TracesTask } from "../../monitors/traces/trace-events.ts";
import { MINUTE, SECOND } from "../../util/clock.ts";
import type { Env } from "../../util/variables.ts";
import { KillableThreads } from "./killable.ts";
import { threadsOf } from "./local-scorers.ts";

/** A task that has taken this long gives its turn to the next, which gets a spare thread. */
const SLOW = SECOND;
const SPARE_THREADS = 4;

export type EventTask = ComputeTask | TracesTask;
export type EventResult = Computed | TraceOutcome[];

export class EventThreads {
  readonly #threads: KillableThreads<EventTask, EventResult>;
  readonly #turns: ReturnType<typeof pLimit>;
  #pool: Tinypool | undefined;

  constructor(env: Env) {
    this.#threads = new KillableThreads("event-worker", { env });
    // The main thread needs a core too, to read and store the events.
    this.#turns = pLimit(Math.max(1, threadsOf(env) - 1));
  }

  compute(task: ComputeTask): Promise<Computed> {
    return this.#inTurn(task) as Promise<Computed>;
  }

  makeEvents(task: TracesTask): Promise<TraceOutcome[]> {
    return this.#inTurn(task) as Promise<TraceOutcome[]>;
  }

  /** Starts the first thread, unless it runs already. */
  start(): Tinypool {
    const maxThreads = this.#turns.concurrency + SPARE_THREADS;
    return (this.#pool ??= this.#threads.open({ minThreads: 1, maxThreads, idleTimeout: MINUTE }));
  }

  #inTurn(task: EventTask): Promise<EventResult> {
    const { promise, resolve } = Promise.withResolvers<EventResult>();
    void this.#turns(() => {
      resolve(this.#run(task));
      return pTimeout(promise, { milliseconds: SLOW, message: false }).catch(() => {});
    });
    return promise;
  }

  close(): Promise<void> {
    return this.#threads.close();
  }

  async #run(task: EventTask): Promise<EventResult> {
    const computed = await this.#threads.run(task, this.start());
    if (!computed) throw new Error("the service is closing");
    return computed;
  }
}
