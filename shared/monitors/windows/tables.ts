/** The tables that hold a monitor's rows: each window's result, and the parts that are not yet written into it. */
import pMap from "p-map";
import { ObjectNotFound } from "../../ports/bucket.ts";
import type { Stored } from "../../ports/store.ts";
import { type Table, tableOf } from "../../results/query/table.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { durationOf } from "../../spec/monitor.ts";
import { Refusal } from "../../util/errors.ts";
import { MONITOR_COLLECTIONS } from "../collections.ts";
import { readDefinition, unknownMonitor } from "../definition.ts";
import { getMonitor, isMonitorName } from "../state.ts";
import { erasedAt, folderOfWindow, type Window } from "./window.ts";
import { unwrittenParts } from "./write-window.ts";

/** Each is a time in ISO 8601, or an age such as `7d`. */
export interface Period {
  /** The start of one window. */
  window?: string;
  since?: string;
  until?: string;
}

export interface WindowTable extends Table {
  /** When its window began. */
  start: number;
}

const PAGE = 50;
const ISO_TIME = /^\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d:\d\d))?$/;

/**
 * The tables of the windows that overlap the period, oldest first. A window whose text is due to be erased has none,
 * even before the sweeper has come. Throws `ObjectNotFound` if a window is being written just now.
 */
export async function monitorTables(runtime: Runtime, name: string, period: Period): Promise<WindowTable[]> {
  const now = runtime.clock.now();
  const [start, since = -Infinity, until = Infinity] = (["window", "since", "until"] as const).map((key) =>
    timeOf(key, period[key], now),
  );
  const monitor = (await getMonitor(runtime.store, name))?.data;
  if (!monitor && !(await readDefinition(runtime, name))) throw unknownMonitor(runtime, name);

  const windows = await windowsOf(runtime, name, start ?? since, start === undefined ? until : start + 1);
  const chosen = windows.filter((window) => window.start === (start ?? window.start));
  if (start !== undefined && chosen.length === 0)
    throw new Refusal("not_found", `monitor ${name} has no window that starts at ${period.window}`);
  const held = chosen.filter(
    (window) => window.heldSince !== undefined && erasedAt(window, monitor?.spec ?? window.spec) > now,
  );
  return (await pMap(held, (window) => tablesOf(runtime, window), { concurrency: 16 })).flat();
}

/** Runs `read` again if a window was rewritten under it. */
export async function whileWindowsChange<T>(read: () => Promise<T>, tries = 3): Promise<T> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof ObjectNotFound)) throw error;
    if (tries > 1) return whileWindowsChange(read, tries - 1);
    throw new Refusal("conflict", "the windows changed while their rows were read; try again");
  }
}

/** The windows that overlap the range, oldest first. With `most`, only that many of the newest. */
export async function windowsOf(
  { store }: Runtime,
  monitor: string,
  since: number,
  until: number,
  most = Infinity,
): Promise<Window[]> {
  if (!isMonitorName(monitor)) return [];
  const windows: Window[] = [];
  let page: Stored<Window>[] = [];
  do {
    const last = page.at(-1);
    // A cursor before every id skips the newer windows.
    const first = until === Infinity ? undefined : { id: "0", value: until };
    page = await store.query<Window>(MONITOR_COLLECTIONS.windows, {
      where: { monitor },
      orderBy: "start",
      descending: true,
      after: last ? { id: last.id, value: last.data.start } : first,
      limit: Math.min(PAGE, most),
    });
    windows.push(...page.map(({ data }) => data).filter(({ end }) => end > since));
  } while (windows.length < most && page.length === PAGE && page.at(-1)!.data.end > since);
  return windows.slice(0, most).reverse();
}

async function tablesOf(runtime: Runtime, window: Window): Promise<WindowTable[]> {
  const { id, start, spec, metrics } = window;
  const written = await folderOfWindow(runtime, window).open();
  const work = runtime.bucket(runtime.buckets.work);
  const parts = (await Array.fromAsync(unwrittenParts(runtime, window, written))).map((name): Table => ({
    id,
    version: name,
    spec,
    metrics,
    read: (range) => work.read(name, range),
  }));
  // An erased result counts rows that it no longer holds.
  const tables = written && written.tableBytes > 0 ? [tableOf(written), ...parts] : parts;
  return tables.map((table) => ({ ...table, start }));
}

export function timeOf(key: string, text: string | undefined, now: number): number | undefined {
  if (text === undefined) return undefined;
  const time = ISO_TIME.test(text) ? Date.parse(text) : now - durationOf(text);
  if (Number.isFinite(time)) return time;
  throw new Refusal(
    "bad_request",
    `${key}: expected a time such as 2027-01-09T14:00:00Z, or an age such as 7d`,
  );
}
