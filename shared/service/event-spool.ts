/** Makes live events durable on one machine, where the queue dies with its process. In the cloud, Pub/Sub does this. */
import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import { type EventBatch, readEventBatch } from "../monitors/batch.ts";
import { planOfMonitor } from "../monitors/definition.ts";
import { optionsOf } from "../monitors/options.ts";
import { isolateEvents, scoreEvents } from "../monitors/scorer/score-events.ts";
import { type Bucket, ObjectNotFound, readBytes } from "../ports/bucket.ts";
import type { QueueMessage } from "../ports/queue.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { HOUR, SECOND } from "../util/clock.ts";
import { messageOf, Refusal } from "../util/errors.ts";
import { MEGABYTE } from "../util/limits.ts";

const SPOOL = "monitors/spool/";
/** The limit for each monitor. */
const MAX_BACKLOG_BYTES = 32 * MEGABYTE;
const BATCHES_AT_ONCE = 128;
const TRIES = 3;

/**
 * A batch is normally acknowledged only once it is committed. One that must wait for a model is acknowledged sooner,
 * once it is in a spool file, provided that its text may be stored.
 */
export class EventSpool {
  readonly #runtime: Runtime;
  readonly #work: Bucket;
  readonly #closing = new AbortController();
  /** Each monitor has its own backlog, so that one with a slow judge holds up no other. */
  readonly #backlogs = new Map<string, { limit: ReturnType<typeof pLimit>; bytes: number }>();
  /** Spool files, and when their retention ends. */
  readonly #spooled = new Map<string, number>();
  readonly #inProgress = new Set<Promise<void>>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#work = runtime.bucket(runtime.buckets.work);
    setMaxListeners(0, this.#closing.signal);
  }

  async keep(message: QueueMessage): Promise<void> {
    const batch = readEventBatch(message);
    if (planOfMonitor(this.#runtime, batch.spec).kind === "computed") {
      return scoreEvents(this.#runtime, batch);
    }
    if ((this.#backlogs.get(batch.monitor)?.bytes ?? 0) > MAX_BACKLOG_BYTES) {
      throw new Refusal("overloaded", "events are arriving faster than they can be scored; send these again");
    }
    const { storeText, keepFor } = optionsOf(batch.spec);
    if (!storeText || keepFor < HOUR)
      return this.#enqueue(batch, message.data.length, () => this.#score(batch));
    const name = `${SPOOL}${batch.receivedAt}-${batch.id}`;
    await this.#work.write(name, message.data);
    this.#takeSpooled(name, batch, message.data.length);
  }

  /** Resumes the batches that an earlier process acknowledged and did not finish. */
  async recover(): Promise<void> {
    for await (const { name, size } of this.#work.list(SPOOL)) {
      if (this.#spooled.has(name)) continue;
      try {
        this.#takeSpooled(name, readEventBatch({ data: await readBytes(this.#work, name) }), size);
      } catch (error) {
        if (error instanceof ObjectNotFound) continue;
        if (!(error instanceof SyntaxError)) throw error;
        this.#runtime.log("ERROR", "damaged spool file removed", { file: name });
        await this.#work.delete(name);
      }
    }
  }

  /** Deletes the spool files whose retention has passed. Their batches stay in memory, and are still scored. */
  async deleteExpired(): Promise<void> {
    for (const [name, expiresAt] of this.#spooled) {
      if (expiresAt <= this.#runtime.clock.now()) await this.#release(name);
    }
  }

  async close(): Promise<void> {
    this.#closing.abort(new Error("the service is closing"));
    await Promise.allSettled(this.#inProgress);
  }

  #takeSpooled(name: string, batch: EventBatch, bytes: number): void {
    this.#spooled.set(name, batch.receivedAt + optionsOf(batch.spec).keepFor);
    const finish = (): Promise<void> => this.#scoreOrIsolate(batch).then(() => this.#release(name));
    this.#enqueue(batch, bytes, finish).catch((error: unknown) => {
      if (this.#closing.signal.aborted) return;
      this.#runtime.log("ERROR", "events left for the next start", {
        monitor: batch.monitor,
        error: messageOf(error),
      });
    });
  }

  async #scoreOrIsolate(batch: EventBatch): Promise<void> {
    const { clock, log } = this.#runtime;
    for (let tries = 1; tries <= TRIES; tries++) {
      try {
        return await this.#score(batch);
      } catch (error) {
        this.#closing.signal.throwIfAborted();
        log("WARNING", "scoring events failed", { monitor: batch.monitor, error: messageOf(error) });
        await clock.sleep(tries * SECOND, this.#closing.signal);
      }
    }
    await isolateEvents(this.#runtime, batch, (single) => this.#scoreOrIsolate(single));
  }

  #score(batch: EventBatch): Promise<void> {
    this.#closing.signal.throwIfAborted();
    return scoreEvents(this.#runtime, batch, { signal: this.#closing.signal });
  }

  #enqueue({ monitor }: EventBatch, bytes: number, task: () => Promise<void>): Promise<void> {
    const backlog = this.#backlogs.get(monitor) ?? { limit: pLimit(BATCHES_AT_ONCE), bytes: 0 };
    this.#backlogs.set(monitor, backlog);
    backlog.bytes += bytes;
    const done = backlog.limit(task).finally(() => {
      backlog.bytes -= bytes;
      this.#inProgress.delete(done);
    });
    this.#inProgress.add(done);
    return done;
  }

  async #release(name: string): Promise<void> {
    await this.#work.delete(name);
    this.#spooled.delete(name);
  }
}
