/** The sweeper for monitors: checks for silence, writes closed windows, and erases text whose retention has passed. */
import pMap from "p-map";
import type { Stored } from "../ports/store.ts";
import type { Runtime } from "../scoring/runtime.ts";
import type { Spec } from "../spec/spec.ts";
import { messageOf } from "../util/errors.ts";
import { advanceMonitor } from "./advance.ts";
import { MONITOR_COLLECTIONS } from "./collections.ts";
import { monitorNames } from "./definition.ts";
import { optionsOf } from "./options.ts";
import { getMonitor } from "./state.ts";
import { deleteExpiredParts } from "./windows/parts.ts";
import { closesAt, type Window } from "./windows/window.ts";
import { eraseWindow, writeWindow } from "./windows/write-window.ts";

const PAGE = 10;
/** Rewriting a result copies its table, so a late event waits a second for each megabyte of that. */
const REVISED_BYTES_PER_MS = 1000;

/** Sweeps every monitor, and returns whether there is any. */
export async function sweepMonitors(runtime: Runtime, advance = advanceMonitor): Promise<boolean> {
  const names = await monitorNames(runtime);
  await pMap(names, (name) => sweepMonitor(runtime, name, advance), { concurrency: 4 });
  return names.length > 0;
}

/** Each task's error is only logged, so that it cannot keep text from being erased for this monitor or another. */
async function sweepMonitor(
  runtime: Runtime,
  monitor: string,
  advance: typeof advanceMonitor,
): Promise<void> {
  for (const task of [advance, eraseWindows, writeClosed, eraseParts]) {
    await task(runtime, monitor).catch((error: unknown) => logFault(runtime, monitor, error));
  }
}

function logFault({ log }: Runtime, monitor: string, error: unknown): void {
  // A JSON parser's message quotes the file, which may hold an event's text.
  log("ERROR", "sweep failed", {
    monitor,
    error: error instanceof SyntaxError ? "damaged file" : messageOf(error),
  });
}

async function eraseWindows(runtime: Runtime, monitor: string): Promise<void> {
  const { store, clock } = runtime;
  const spec = (await getMonitor(store, monitor))?.data.spec;
  for (let isMore = true; spec && isMore;) {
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

async function eraseParts(runtime: Runtime, monitor: string): Promise<void> {
  const spec = (await getMonitor(runtime.store, monitor))?.data.spec;
  if (spec) await deleteExpiredParts(runtime, monitor, spec);
}

/**
 * When a window's text is due to be erased. The current spec applies to old windows too, so shortening the retention
 * or turning off `store_text` erases them.
 */
function erasedAt({ heldSince, spec }: Window, current: Spec): number {
  const { keepFor, storeText } = optionsOf(current);
  return optionsOf(spec).storeText && !storeText ? 0 : heldSince! + keepFor;
}

async function writeClosed(runtime: Runtime, monitor: string): Promise<void> {
  let page: Stored<Window>[] = [];
  do {
    const last = page.at(-1);
    const query = { where: { unwritten: monitor }, after: last && { id: last.id }, limit: PAGE };
    page = await runtime.store.query<Window>(MONITOR_COLLECTIONS.windows, query);
    for (const { data: window } of page.filter(({ data }) => writtenNextAt(data) <= runtime.clock.now())) {
      await writeWindow(runtime, window).catch((error: unknown) => logFault(runtime, monitor, error));
    }
  } while (page.length === PAGE);
}

function writtenNextAt(window: Window): number {
  const { writtenAt, heldSince, totals } = window;
  if (writtenAt === undefined) return closesAt(window);
  return heldSince === undefined ? 0 : writtenAt + totals!.tableBytes / REVISED_BYTES_PER_MS;
}
