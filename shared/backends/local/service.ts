import { EventEmitter } from "node:events";
import { appendFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf } from "../../errors.ts";
import { advanceInTurn } from "../../pipeline/advance.ts";
import { aggregate } from "../../pipeline/aggregate.ts";
import { type BatchJob, readBatch, readWake, reportDeadLetter, type Wake } from "../../pipeline/messages.ts";
import { type Pipeline, TOPICS } from "../../pipeline/pipeline.ts";
import type { Log, Message, Queue } from "../../ports.ts";
import type { Env, Settings } from "../../spec/settings.ts";
import { type LocalBackend, openLocalBackend } from "./index.ts";
import { LocalScorers, threadsOf } from "./scorers.ts";

export interface ServiceEvents {
  /** A row that had to wait, as for a model, is finished. */
  row: [run: string];
  moved: [run: string];
  /** One of the run's messages failed at every delivery. */
  fault: [run: string, error: unknown];
}

/** The variables of the embedded backend, with their defaults. */
export function localEnv(env: Env): Env & { EVALWEIR_HOME: string; EVALWEIR_MODELS: string } {
  const home = resolve(env.EVALWEIR_HOME || ".evalweir");
  return { ...env, EVALWEIR_HOME: home, EVALWEIR_MODELS: env.EVALWEIR_MODELS || join(home, "models") };
}

/** All stages in one process, on the embedded backend. */
export class LocalService {
  readonly pipeline: Pipeline;
  readonly events = new EventEmitter<ServiceEvents>();
  readonly #backend: LocalBackend;
  readonly #scorers: LocalScorers;
  readonly #closing = new AbortController();

  constructor(settings: Settings, log?: Log) {
    const home = localEnv(settings.env).EVALWEIR_HOME;
    const window = 8 * threadsOf(settings.env);
    this.#backend = openLocalBackend(home, { log });
    const queue = withNotificationsFile(this.#backend.queue, join(home, "notifications.jsonl"));
    this.pipeline = { ...this.#backend, queue, settings, window };
    this.#scorers = new LocalScorers(this.pipeline, home);

    this.subscribe(TOPICS.wakes, 16, (message) => this.#advance(readWake(message)));
    this.subscribe(TOPICS.batches, 128, (message) => this.#score(readBatch(message)));
    this.subscribe(TOPICS.neuralBatches, 2, (message) => this.#score(readBatch(message)));
    this.subscribe(TOPICS.aggregations, 2, async ({ attributes: { run = "" } }) => {
      await aggregate(this.pipeline, run);
      this.events.emit("moved", run);
    });
  }

  subscribe(topic: string, concurrency: number, handler: (message: Message) => Promise<void>): void {
    const { queue, log } = this.#backend;
    const onDead = async (message: Message, error: unknown): Promise<void> => {
      const { run = "" } = message.attributes;
      log("ERROR", "message failed", { topic, run, error: messageOf(error) });
      // Someone who waits is told at once, and can resume; otherwise the run counts the try.
      if (!this.events.emit("fault", run, error)) await reportDeadLetter(queue, message);
    };
    queue.subscribe(topic, handler, { concurrency, onDead });
  }

  /** Starts threads ahead of their first batch, if this much input will need them. */
  expect(inputBytes: number): void {
    this.#scorers.expect(inputBytes);
  }

  /** For a server, which has requests to answer while batches are scored. */
  keepMainThreadFree(): void {
    this.#scorers.keepMainThreadFree();
  }

  /** Unfinished runs can be resumed. */
  async close(): Promise<void> {
    this.#closing.abort(new Error("the service is closing"));
    this.#backend.queue.close();
    await this.#scorers.close().finally(() => this.#backend.close());
  }

  #advance(wake: Wake): Promise<void> {
    return advanceInTurn(this.pipeline, wake).finally(() => this.events.emit("moved", wake.run));
  }

  #score(job: BatchJob): Promise<void> {
    const onProgress = (): void => void this.events.emit("row", job.run);
    return this.#scorers.score(job, { onProgress, signal: this.#closing.signal });
  }
}

/** Notifications are written as they are published: waiting in memory, a crash would lose them. */
function withNotificationsFile(queue: Queue, path: string): Queue {
  return {
    id: queue.id,
    hasDied: (id) => queue.hasDied(id),
    publish: async (topic, message) =>
      topic === TOPICS.notifications
        ? appendFileSync(path, Buffer.concat([message.data, Buffer.from("\n")]))
        : queue.publish(topic, message),
  };
}
