/** The sweeper for monitors: checks for silence, writes closed windows, and erases text whose retention has passed. */
import pMap from "p-map";
import { queryPages } from "../ports/store.ts";
import type { Runtime } from "../scoring/runtime.ts";
import type { Spec } from "../spec/spec.ts";
import { SECOND } from "../util/clock.ts";
import { messageOf } from "../util/errors.ts";
import { advanceMonitor } from "./advance.ts";
import { watchClock } from "./alerts/watchers.ts";
import { MONITOR_COLLECTIONS } from "./collections.ts";
import { monitorStamps } from "./definition.ts";
import { optionsOf } from "./options.ts";
import { getMonitor, type Monitor } from "./state.ts";
import { deleteExpiredParts } from "./windows/parts.ts";
import { deleteUnlistedWindows } from "./windows/unlisted.ts";
import { closesAt, erasedAt, type Window } from "./windows/window.ts";
import { eraseWithdrawnColumns } from "./windows/withdrawn-columns.ts";
import { eraseWindow, writeWindow } from "./windows/write-window.ts";

const PAGE = 10;
const MAX_REST = 30 * SECOND;
/** Rewriting a result copies its table, so a late event waits a second for each megabyte of that. */
const REVISED_BYTES_PER_MS = 1000;

/** The monitors that need no sweep until their stamp changes or the time has come. */
export type Rests = Map<string, { stamp: string; until: number }>;

/** Sweeps every monitor that is not at rest, and returns whether there is any monitor. */
export async function sweepMonitors(
  runtime: Runtime,
  advance = advanceMonitor,
  rests?: Rests,
): Promise<boolean> {
  const stamps = await monitorStamps(runtime);
  async function sweep([name, stamp]: [string, string]): Promise<void> {
    const rest = rests?.get(name);
    if (rest?.stamp === stamp && runtime.clock.now() < rest.until) return;
    const until = await sweepMonitor(runtime, name, advance);
    rests?.set(name, { stamp, until });
  }
  await pMap(stamps, sweep, { concurrency: 4 });
  return stamps.size > 0;
}

/**
 * Returns when the monitor next needs a sweep if nothing happens to it. Each task's error is only logged, so that it
 * cannot keep text from being erased for this monitor or another.
 */
async function sweepMonitor(runtime: Runtime, name: string, advance: typeof advanceMonitor): Promise<number> {
  const startedAt = runtime.clock.now();
  let next = Infinity;
  async function attempt<T>(task: Promise<T>): Promise<T | undefined> {
    try {
      return await task;
    } catch (error) {
      logFault(runtime, name, error);
      next = 0;
      return undefined;
    }
  }
  await attempt(advance(runtime, name));
  const monitor = (await attempt(getMonitor(runtime.store, name)))?.data;
  if (!monitor?.spec) return Math.min(next, startedAt + MAX_REST);
  const { spec } = monitor;
  await attempt(eraseWindows(runtime, name, spec));
  await attempt(eraseWithdrawnColumns(runtime, monitor));
  const nextWrite = (await attempt(writeClosed(runtime, name))) ?? 0;
  await attempt(deleteExpiredParts(runtime, name, spec));
  await attempt(deleteUnlistedWindows(runtime, name));
  if (next === 0) return 0;
  // Text is due a fifth of the retention early, so a rest of half that keeps to the retention.
  const rest = Math.min(isSettled(monitor, startedAt) ? MAX_REST : 0, optionsOf(spec).keepFor / 8);
  // This changes only the copy that was read here.
  return Math.min(nextWrite, startedAt + rest, watchClock(monitor, startedAt));
}

/** False while a baseline's run may still appear, or the spec file may be about to come back. */
function isSettled({ error, missingSince }: Monitor, now: number): boolean {
  return error?.code !== "bad_baseline" && now - (missingSince ?? -Infinity) > MAX_REST;
}

function logFault({ log }: Runtime, monitor: string, error: unknown): void {
  // A JSON parser's message quotes the file, which may hold an event's text.
  log("ERROR", "sweep failed", {
    monitor,
    error: error instanceof SyntaxError ? "damaged file" : messageOf(error),
  });
}

async function eraseWindows(runtime: Runtime, monitor: string, spec: Spec): Promise<void> {
  const { store, clock } = runtime;
  for (let isMore = true; isMore;) {
    const oldest = await store.query<Window>(MONITOR_COLLECTIONS.windows, {
      where: { monitor },
      orderBy: "held_since",
      limit: PAGE,
    });
    const due = oldest.filter(({ data }) => erasedAt(data, spec) <= clock.now());
    for (const { data } of due) await eraseWindow(runtime, data);
    isMore = due.length === PAGE;
  }
}

/** Returns when the next window is due. One that was due now is looked at again, in case it could not be written. */
async function writeClosed(runtime: Runtime, monitor: string): Promise<number> {
  let next = Infinity;
  const query = { where: { unwritten: monitor }, limit: PAGE };
  for await (const windows of queryPages<Window>(runtime.store, MONITOR_COLLECTIONS.windows, query)) {
    next = Math.min(next, ...windows.map(writtenNextAt));
    const due = windows.filter((window) => writtenNextAt(window) <= runtime.clock.now());
    for (const window of due)
      await writeWindow(runtime, window).catch((error: unknown) => logFault(runtime, monitor, error));
  }
  return next;
}

function writtenNextAt(window: Window): number {
  const { writtenAt, heldSince, totals } = window;
  if (writtenAt === undefined) return closesAt(window);
  return heldSince === undefined ? 0 : writtenAt + totals!.tableBytes / REVISED_BYTES_PER_MS;
}
