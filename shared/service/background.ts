/** The background work of `serve`: watches the inbox and sweeps, as notifications and a scheduler do in the cloud. */
import { mkdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { handleMonitorWake } from "../monitors/advance.ts";
import { readEventBatch } from "../monitors/batch.ts";
import { MONITOR_COLLECTIONS } from "../monitors/collections.ts";
import { type Rests, sweepMonitors } from "../monitors/sweeper.ts";
import { type CloseOptions, closeTraces } from "../monitors/traces/close.ts";
import { monitorsWithPieces } from "../monitors/traces/pieces.ts";
import { sweepRuns } from "../runs/sweeper.ts";
import { TRIGGER } from "../runs/triggers/shards.ts";
import { TOPICS } from "../scoring/topics.ts";
import { SECOND } from "../util/clock.ts";
import { messageOf } from "../util/errors.ts";
import { EventSpool } from "./event-spool.ts";
import { deleteExpired } from "./expiry.ts";
import { isRepeat } from "./inbox/repeats.ts";
import { watchFolder } from "./inbox/watch-folder.ts";
import { requireReadableNames } from "./local-files.ts";
import { LocalHost } from "./local-host.ts";
import { EventThreads } from "./threads/event-threads.ts";

const RUN_SWEEP_INTERVAL = 5 * SECOND;
const MONITOR_SWEEP_INTERVAL = SECOND;
const TRACE_INTERVAL = SECOND / 4;

/** Live events can be taken as soon as this is called. */
export async function startBackground({ runtime, scorers }: LocalHost): Promise<{ close(): Promise<void> }> {
  const closing = new AbortController();
  const threads = new EventThreads(runtime.settings.env);
  const spool = new EventSpool(runtime, (task) => threads.compute(task));
  runtime.spoolEvents = (message) => spool.keep(readEventBatch(message));
  scorers.keepMainThreadFree();

  const logFault = (error: unknown): void =>
    runtime.log("ERROR", "sweep failed", { error: messageOf(error) });
  async function every(interval: number, task: () => Promise<void>): Promise<void> {
    while (!closing.signal.aborted) {
      await task().catch(logFault);
      await runtime.clock.sleep(interval, closing.signal).catch(() => {});
    }
  }
  const rests: Rests = new Map();
  async function sweepLiveEvents(): Promise<void> {
    await spool.eraseExpired().catch(logFault);
    // Purging also truncates SQLite's write-ahead log, which may still hold erased text.
    if (await sweepMonitors(runtime, handleMonitorWake, rests))
      await runtime.store.purge(MONITOR_COLLECTIONS.markers);
  }
  const closeOptions: CloseOptions = {
    listeningSince: runtime.clock.now(),
    makeEvents: (task) => threads.makeEvents(task),
  };
  /** Each monitor closes its traces by itself, so that one with a slow judge holds up no other. */
  const closers = new Map<string, Promise<unknown>>();
  async function closeQuietTraces(): Promise<void> {
    for await (const monitor of monitorsWithPieces(runtime.store)) {
      if (closers.has(monitor) || closing.signal.aborted) continue;
      // The thread loads while the first traces wait.
      threads.start();
      const closer = closeTraces(runtime, monitor, closeOptions).catch((error: unknown) => {
        if (!closing.signal.aborted)
          runtime.log("WARNING", "traces wait", { monitor, error: messageOf(error) });
      });
      closers.set(
        monitor,
        closer.finally(() => closers.delete(monitor)),
      );
    }
  }
  const sweeps = [
    every(TRACE_INTERVAL, closeQuietTraces),
    spool
      .recover()
      .catch(logFault)
      .then(() => every(MONITOR_SWEEP_INTERVAL, sweepLiveEvents)),
    every(RUN_SWEEP_INTERVAL, () => sweepRuns(runtime).then(() => deleteExpired(runtime))),
  ];

  const inbox = runtime.bucket(runtime.buckets.datasets).uri("");
  await mkdir(inbox, { recursive: true });
  async function announce(objectId: string): Promise<void> {
    if (basename(objectId) === TRIGGER) await requireReadableNames(join(inbox, dirname(objectId)));
    if (await isRepeat(runtime, objectId)) return;
    await runtime.queue.publish(TOPICS.uploads, {
      data: new Uint8Array(),
      attributes: { eventType: "OBJECT_FINALIZE", objectId },
    });
  }
  const { results, work } = runtime.buckets;
  const watcher = await watchFolder(inbox, announce, {
    ownFolders: [results, work].map((bucket) => runtime.bucket(bucket).uri("")),
    onIgnored: (file, detail) => runtime.log("WARNING", "file ignored", { file, detail }),
  });
  return {
    async close() {
      closing.abort();
      await Promise.all([watcher.close(), spool.close(), threads.close(), ...sweeps, ...closers.values()]);
    },
  };
}
