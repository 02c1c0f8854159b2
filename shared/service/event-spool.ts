/** Makes live events durable on one machine, where the queue dies with its process. In the cloud, Pub/Sub does this. */
import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import { failureLine } from "../dataset/jsonl/lines.ts";
import { type EventBatch, messageOfBatch, readEventBatch } from "../monitors/batch.ts";
import { planOfMonitor } from "../monitors/definition.ts";
import { optionsOf } from "../monitors/options.ts";
import type { Compute } from "../monitors/scorer/compute.ts";
import { pauseAfter } from "../monitors/scorer/outage.ts";
import { isolateEvents, scoreEvents } from "../monitors/scorer/score-events.ts";
import { getMonitor } from "../monitors/state.ts";
import { type Bucket, ObjectNotFound, readBytes } from "../ports/bucket.ts";
import type { Runtime } from "../scoring/runtime.ts";
import type { Spec } from "../spec/spec.ts";
import { HOUR, SECOND } from "../util/clock.ts";
import { messageOf, Refusal } from "../util/errors.ts";
import { MEGABYTE } from "../util/limits.ts";
import { remembered } from "../util/process-state.ts";

const SPOOL = "monitors/spool/";
/** The limit for each monitor. */
const MAX_BACKLOG_BYTES = 32 * MEGABYTE;
/** The memory that a waiting batch is assumed to use beside its events. */
const BATCH_BYTES = 2048;
const BATCHES_AT_ONCE = 128;
const TRIES = 3;
const MAX_DISK_PAUSE = 5 * SECOND;
const EXPIRED = failureLine("expired", "its text had to be erased before it could be scored", "");

interface Backlog {
  limit: ReturnType<typeof pLimit>;
  bytes: number;
}

/**
 * A batch is normally acknowledged only once it is committed. One that must wait for a model is acknowledged sooner,
 * once it is in a spool file, provided that its text may be stored.
 */
export class EventSpool {
  readonly #runtime: Runtime;
  readonly #compute: Compute | undefined;
  readonly #work: Bucket;
  readonly #closing = new AbortController();
  /** Each monitor has its own backlog, so that one with a slow judge holds up no other. */
  readonly #backlogs = new Map<string, Backlog>();
  /** The spool files that hold text, with their batches. */
  readonly #withText = new Map<string, EventBatch>();
  readonly #inProgress = new Set<Promise<void>>();

  constructor(runtime: Runtime, compute?: Compute) {
    this.#runtime = runtime;
    this.#compute = compute;
    this.#work = runtime.bucket(runtime.buckets.work);
    setMaxListeners(0, this.#closing.signal);
  }

  async keep(batch: EventBatch): Promise<void> {
    if (planOfMonitor(this.#runtime, batch.spec).kind === "computed") {
      await this.#score(batch);
      return;
    }
    if (this.#backlogOf(batch).bytes > MAX_BACKLOG_BYTES) {
      throw new Refusal("overloaded", "events are arriving faster than they can be scored; send these again");
    }
    const { storeText, keepFor } = optionsOf(batch.spec);
    if (!storeText || keepFor < HOUR) return this.#track(batch, () => this.#finish(batch));
    const name = `${SPOOL}${batch.receivedAt}-${batch.id}`;
    await this.#work.write(name, messageOfBatch(batch).data, { durable: true });
    this.#takeSpooled(name, batch);
  }

  /** Resumes the batches that an earlier process acknowledged and did not finish. */
  async recover(): Promise<void> {
    for await (const { name } of this.#work.list(SPOOL)) {
      if (this.#withText.has(name)) continue;
      try {
        this.#takeSpooled(name, readEventBatch({ data: await readBytes(this.#work, name) }));
      } catch (error) {
        if (error instanceof ObjectNotFound) continue;
        if (!(error instanceof SyntaxError)) throw error;
        this.#runtime.log("ERROR", "damaged spool file removed", { file: name });
        await this.#work.delete(name);
      }
    }
  }

  /**
   * Takes the text out of the spool files that may no longer hold it. Their batches stay in memory, and are still
   * scored. What is left in a file lets the next process count its events as failed.
   */
  async eraseExpired(): Promise<void> {
    const { store, clock } = this.#runtime;
    const specs = new Map<string, Promise<Spec | undefined>>();
    for (const [name, batch] of this.#withText) {
      const { monitor, receivedAt } = batch;
      const current = await remembered(
        specs,
        monitor,
        async () => (await getMonitor(store, monitor))?.data.spec,
      );
      const { storeText, keepFor } = optionsOf(current ?? batch.spec);
      if ((storeText && receivedAt + keepFor > clock.now()) || !this.#withText.has(name)) continue;
      const events = batch.events.map((event) => ({ ...event, line: EXPIRED }));
      // On a full disk the file cannot be replaced, and the text must go all the same.
      await this.#work
        .write(name, messageOfBatch({ ...batch, events }).data)
        .catch(() => this.#work.delete(name));
      if (!this.#withText.delete(name)) await this.#work.delete(name);
    }
  }

  async close(): Promise<void> {
    this.#closing.abort(new Error("the service is closing"));
    await Promise.allSettled(this.#inProgress);
  }

  #takeSpooled(name: string, batch: EventBatch): void {
    this.#withText.set(name, batch);
    const finishAndRelease = async (): Promise<void> => {
      await this.#finish(batch);
      await this.#despiteDisk(batch, () => this.#work.delete(name));
      this.#withText.delete(name);
    };
    this.#track(batch, finishAndRelease).catch((error: unknown) => {
      if (this.#closing.signal.aborted) return;
      this.#runtime.log("ERROR", "events left for the next start", {
        monitor: batch.monitor,
        error: messageOf(error),
      });
    });
  }

  /** Resolves once every event of the batch is counted, however long its model or the disk fails. */
  async #finish(batch: EventBatch): Promise<void> {
    const { clock, log } = this.#runtime;
    const { signal } = this.#closing;
    const { limit } = this.#backlogOf(batch);
    let left: EventBatch | undefined = batch;
    for (let failures = 0; left && failures < TRIES;) {
      const next: EventBatch = left;
      try {
        left = await this.#despiteDisk(batch, () => limit(() => this.#score(next)));
        if (left?.retry) await clock.sleep(Math.max(0, left.retry.at - clock.now()), signal);
      } catch (error) {
        signal.throwIfAborted();
        log("WARNING", "scoring events failed", { monitor: batch.monitor, error: messageOf(error) });
        await clock.sleep(++failures * SECOND, signal);
      }
    }
    const failing = left;
    if (failing)
      await this.#despiteDisk(batch, () =>
        isolateEvents(this.#runtime, failing, (single) => this.#finish(single)),
      );
  }

  /** Repeats `work` for as long as it fails because of the disk, which says nothing about the events. */
  async #despiteDisk<T>({ monitor }: EventBatch, work: () => Promise<T>): Promise<T> {
    const { clock, log } = this.#runtime;
    for (let tries = 1; ; tries++) {
      try {
        return await work();
      } catch (error) {
        if (!isDiskFault(error)) throw error;
        if (tries === 1) log("WARNING", "events wait for the disk", { monitor, error: messageOf(error) });
        await clock.sleep(Math.min(pauseAfter(tries), MAX_DISK_PAUSE), this.#closing.signal);
      }
    }
  }

  /** Returns the events that are to be tried again. */
  async #score(batch: EventBatch): Promise<EventBatch | undefined> {
    const { signal } = this.#closing;
    signal.throwIfAborted();
    let left: EventBatch | undefined;
    const resend = async (rest: EventBatch): Promise<void> => void (left = rest);
    await scoreEvents(this.#runtime, batch, { signal, compute: this.#compute, resend });
    return left;
  }

  /** Counts the batch in its monitor's backlog while `task` lasts. */
  #track(batch: EventBatch, task: () => Promise<void>): Promise<void> {
    const backlog = this.#backlogOf(batch);
    const bytes = batch.events.reduce((sum, { line }) => sum + Buffer.byteLength(line), BATCH_BYTES);
    backlog.bytes += bytes;
    const done = task().finally(() => {
      backlog.bytes -= bytes;
      this.#inProgress.delete(done);
    });
    this.#inProgress.add(done);
    return done;
  }

  #backlogOf({ monitor }: EventBatch): Backlog {
    return remembered(this.#backlogs, monitor, () => ({ limit: pLimit(BATCHES_AT_ONCE), bytes: 0 }));
  }
}

function isDiskFault(error: unknown): boolean {
  const { code = "" } = Object(error) as NodeJS.ErrnoException;
  return ["ENOSPC", "EDQUOT", "EIO", "EROFS", "EACCES", "EMFILE", "ENFILE", "ERR_SQLITE_ERROR"].includes(
    code,
  );
}
