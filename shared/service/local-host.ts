/** The local host: runs every handler of the route table in this process, on the embedded backend. */
import { EventEmitter } from "node:events";
import { join, resolve } from "node:path";
import { type LocalBackend, openLocalBackend } from "../backends/local/index.ts";
import type { Log } from "../ports/backend.ts";
import type { QueueMessage } from "../ports/queue.ts";
import { type BatchJob, wakeAfterDeadLetter } from "../runs/queue-messages.ts";
import { createRuntime, localProfile, type Runtime } from "../scoring/runtime.ts";
import type { Settings } from "../spec/settings.ts";
import { messageOf } from "../util/errors.ts";
import { type Env, variable } from "../util/variables.ts";
import { withNotificationsFile } from "./notifications-file.ts";
import { type HostHooks, ROUTES } from "./routes.ts";
import { LocalScorers, threadsOf } from "./threads/local-scorers.ts";

export interface HostEvents {
  /** A row's asynchronous work, such as a model call, is finished. */
  row: [run: string];
  /** The splitter or the aggregator has handled one of the run's messages. */
  moved: [run: string];
  /** One of the run's messages failed at every delivery. */
  fault: [run: string, error: unknown];
}

/** The variables of the embedded backend, with their defaults. */
export function localEnv(env: Env): Env & { EVALWEIR_HOME: string; EVALWEIR_MODELS: string } {
  const home = resolve(variable(env, "EVALWEIR_HOME"));
  return {
    ...env,
    EVALWEIR_HOME: home,
    EVALWEIR_MODELS: variable(env, "EVALWEIR_MODELS") ?? join(home, "models"),
  };
}

export interface HostOptions extends Pick<HostHooks, "writeExtraFiles"> {
  log?: Log;
}

export class LocalHost {
  readonly runtime: Runtime;
  readonly events = new EventEmitter<HostEvents>();
  readonly scorers: LocalScorers;
  readonly #backend: LocalBackend;
  readonly #closing = new AbortController();

  constructor(settings: Settings, { log, writeExtraFiles }: HostOptions = {}) {
    const home = localEnv(settings.env).EVALWEIR_HOME;
    const profile = localProfile(home, threadsOf(settings.env));
    this.#backend = openLocalBackend(home, { log });
    const queue = withNotificationsFile(this.#backend.queue, home);
    this.runtime = createRuntime({ ...this.#backend, queue }, settings, profile);
    this.scorers = new LocalScorers(this.runtime);

    const hooks: HostHooks = { writeExtraFiles, scoreBatch: (_, job) => this.#score(job) };
    for (const [topic, route] of Object.entries(ROUTES)) {
      const handle = (message: QueueMessage): Promise<void> =>
        route.handle(this.runtime, message, hooks).finally(() => {
          const { run, batch } = message.attributes;
          if (run && !batch) this.events.emit("moved", run);
        });
      const onDead = (message: QueueMessage, error: unknown): Promise<void> =>
        this.#onDeadLetter(topic, message, error);
      this.#backend.queue.subscribe(topic, handle, { concurrency: route.concurrency, onDead });
    }
  }

  /** Stops all work. Unfinished runs can be resumed by another process. */
  async close(): Promise<void> {
    this.#closing.abort(new Error("the service is closing"));
    this.#backend.queue.close();
    await this.scorers.close().finally(() => this.#backend.close());
  }

  #score(job: BatchJob): Promise<void> {
    const onProgress = (): void => void this.events.emit("row", job.run);
    return this.scorers.score(job, { onProgress, signal: this.#closing.signal });
  }

  async #onDeadLetter(topic: string, message: QueueMessage, error: unknown): Promise<void> {
    const { run = "" } = message.attributes;
    this.runtime.log("ERROR", "message failed", { topic, run, error: messageOf(error) });
    // A caller who waits for the run gets the error at once, and can resume. Otherwise the run counts a failed try.
    if (!this.events.emit("fault", run, error)) await wakeAfterDeadLetter(this.runtime.queue, message);
  }
}
