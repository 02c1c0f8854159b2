/** A monitor's state machine: folds committed batches into its counts, windows and detectors, and announces alerts. */
import type { Stored, Write } from "../ports/store.ts";
import { coalesce } from "../scoring/coalesce.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { mergeCounted } from "../stats/tally.ts";
import { MEGABYTE } from "../util/limits.ts";
import { configure } from "./alerts/configure.ts";
import { announceAlert } from "./alerts/open-and-resolve.ts";
import { trimThresholds } from "./alerts/thresholds.ts";
import { watchBatch, watchClock } from "./alerts/watchers.ts";
import type { CommittedBatch } from "./batch.ts";
import { MONITOR_COLLECTIONS } from "./collections.ts";
import { readDefinition } from "./definition.ts";
import { hasWithdrawn } from "./options.ts";
import { addEventCounts, getMonitor, isMonitorName, type Monitor, NO_EVENTS } from "./state.ts";
import { manifestWrite } from "./windows/parts.ts";
import { addBatch, newWindow, type Window, windowIdOf, windowWrite } from "./windows/window.ts";

/** These limits keep a step's commit within the store's. */
const BATCHES_PER_STEP = 100;
const WINDOWS_PER_STEP = 10;
/** Firestore counts the documents that a commit deletes towards its 10 MiB. The windows take the rest. */
const BATCH_BYTES_PER_STEP = 3 * MEGABYTE;

/**
 * The one owner of a monitor's document. Safe to call any number of times, even concurrently: one conditional write
 * saves what a step changed and deletes the batches that it folded.
 */
export async function advanceMonitor(runtime: Runtime, name: string): Promise<void> {
  if (isMonitorName(name)) while (await step(runtime, name));
}

/** Folds some batches. Returns true if there may be more to do. */
async function step(runtime: Runtime, name: string): Promise<boolean> {
  const { store, clock } = runtime;
  // Read the batches before the spec, so that the spec is at least as new as the one that any was scored under.
  const stored = await getMonitor(store, name);
  const waiting = await store.query<CommittedBatch>(MONITOR_COLLECTIONS.batches, {
    where: { monitor: name },
    limit: BATCHES_PER_STEP,
  });
  const definition = await readDefinition(runtime, name);
  if (!stored && !definition && waiting.length === 0) return false;

  const now = clock.now();
  const before = JSON.stringify(stored?.data);
  const monitor = stored?.data ?? newMonitor(name, now);
  for (const alert of monitor.unannounced.splice(0)) await announceAlert(runtime, alert);
  await configure(runtime, monitor, definition);
  const batches = withinLimits(waiting);
  for (const { data: batch } of batches) {
    monitor.spec ??= batch.spec;
    monitor.events = addEventCounts(monitor.events, batch.events);
    monitor.failures = mergeCounted(monitor.failures, batch.failures);
    // Another try of waiting events is no sign of traffic.
    monitor.lastEventAt = batch.waiting ? Math.max(monitor.lastEventAt ?? 0, batch.receivedAt) : now;
    if (hasWithdrawn(batch.spec, monitor.spec)) monitor.withdrawals = (monitor.withdrawals ?? 0) + 1;
    watchBatch(monitor, batch, now);
  }
  const isCaughtUp = batches.length === waiting.length && waiting.length < BATCHES_PER_STEP;
  if (isCaughtUp) watchClock(monitor, now);
  trimThresholds(monitor, now);
  if (batches.length === 0 && JSON.stringify(monitor) === before) return false;

  const saved = await store.commit([
    { collection: MONITOR_COLLECTIONS.monitors, id: name, data: monitor, ifVersion: stored?.version ?? null },
    ...(await windowWrites(runtime, batches)),
    ...batches.map(({ id }) => ({ collection: MONITOR_COLLECTIONS.batches, id, data: undefined })),
  ]);
  return !saved || !isCaughtUp || monitor.unannounced.length > 0;
}

function newMonitor(name: string, createdAt: number): Monitor {
  return {
    name,
    createdAt,
    events: NO_EVENTS,
    failures: [],
    watchers: [],
    alerts: [],
    unannounced: [],
    withdrawals: 0,
  };
}

function withinLimits(batches: Stored<CommittedBatch>[]): Stored<CommittedBatch>[] {
  const windows = new Set<string>();
  let bytes = 0;
  const end = batches.findIndex(({ data }) => {
    bytes += Buffer.byteLength(JSON.stringify(data));
    return windows.add(windowIdOf(data)).size > WINDOWS_PER_STEP || bytes > BATCH_BYTES_PER_STEP;
  });
  return end < 0 ? batches : batches.slice(0, end);
}

async function windowWrites({ store, clock }: Runtime, batches: Stored<CommittedBatch>[]): Promise<Write[]> {
  const byWindow = Map.groupBy(
    batches.map(({ data }) => data),
    windowIdOf,
  );
  const stored = await store.getMany<Window>(MONITOR_COLLECTIONS.windows, [...byWindow.keys()]);
  return [...byWindow.values()].flatMap((added, i) => {
    const window = stored[i]?.data ?? newWindow(added[0]!);
    for (const batch of added) addBatch(window, batch);
    const parts = added.flatMap(({ rows }) => rows?.part ?? []);
    const manifest =
      parts.length > 0 && window.heldSince !== undefined
        ? [manifestWrite(window.id, window.pages++, parts)]
        : [];
    return [windowWrite(window, stored[i]?.version ?? null, clock.now()), ...manifest];
  });
}

/** Wake-ups that come close together share one pass, so that they do not conflict over the monitor's document. */
export function handleMonitorWake(runtime: Runtime, name: string): Promise<void> {
  return coalesce(
    runtime,
    `monitor ${name}`,
    () => advanceMonitor(runtime, name),
    runtime.profile.monitorWritePause,
  );
}
