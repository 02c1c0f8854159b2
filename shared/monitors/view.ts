/** What the API and the pages show of a monitor. */
import type { Direction } from "../metrics/metric.ts";
import { figuresOf } from "../results/figures.ts";
import type { Figures } from "../results/summary.ts";
import type { Runtime } from "../scoring/runtime.ts";
import type { Spec } from "../spec/spec.ts";
import type { FirstReason } from "../stats/first-reasons.ts";
import { mergeTotals } from "../stats/totals.ts";
import { isoTime } from "../util/clock.ts";
import { type Cause, Refusal } from "../util/errors.ts";
import { monitorNames, readDefinition, unknownMonitor } from "./definition.ts";
import { type Alert, type EventCounts, getMonitor, type Monitor, NO_EVENTS } from "./state.ts";
import { type TraceCounts, traceCounts } from "./traces/release.ts";
import { type Period, timeOf, windowsOf } from "./windows/tables.ts";
import { closesAt, type Example, figuresOfWindow, type Window, windowFolder } from "./windows/window.ts";

const DEFAULT_WINDOWS = 48;
const MAX_WINDOWS = 500;

export interface MonitorListing {
  name: string;
  /** A `broken` monitor goes on with its last good spec, if it had one, but stores no text. */
  status: "active" | "broken" | "deleted";
  error?: Cause;
  events: EventCounts;
  last_event_at: string | null;
  open_alerts: number;
  /** Set while events wait for a model that fails, with the failure's code. */
  waiting?: { since: string; code: string };
}

export interface WindowView extends Figures {
  start: string;
  end: string;
  closed: boolean;
  events: EventCounts;
  /** By metric. */
  worst: Record<string, Example[]>;
  /**
   * The folder of its `result.json`, once written. `output` is the address, and `folder` the path in the results
   * bucket.
   */
  output: string | null;
  folder: string | null;
  /** The retention has passed, and only figures are left. */
  erased: boolean;
}

export interface BaselineView {
  metric: string;
  better: Direction;
  /** `learned`, `fixed`, or the id of a run. */
  source: string;
  /** Null while it is being learned. */
  value: number | null;
  /** How many scores the detector has seen. */
  events: number;
}

/** The body of `GET /v1/monitors/NAME`. */
export interface MonitorView extends MonitorListing {
  /** Failed events by code. */
  failures: Record<string, number>;
  /** Set once a trace has closed. */
  traces?: TraceCounts | undefined;
  /** Newest first, as are the alerts. */
  windows: WindowView[];
  alerts: Alert[];
  baselines: BaselineView[];
  spec: Spec | null;
}

export async function listMonitors(runtime: Runtime): Promise<MonitorListing[]> {
  const names = await monitorNames(runtime);
  const monitors = await Promise.all(names.map((name) => lookUp(runtime, name)));
  return monitors.filter((monitor) => monitor !== undefined).map(({ listing }) => listing);
}

export async function monitorView(
  runtime: Runtime,
  name: string,
  limit = DEFAULT_WINDOWS,
): Promise<MonitorView> {
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_WINDOWS) {
    throw new Refusal("bad_request", `windows: expected a number from 1 to ${MAX_WINDOWS}`);
  }
  return viewOf(runtime, name, (await windowsOf(runtime, name, -Infinity, Infinity, limit)).reverse());
}

export interface MonitorPeriod {
  view: MonitorView;
  /** There are windows before those of the view. */
  hasEarlier: boolean;
  /** The period's `window`, or else its windows together, apart from those of another spec than the newest. */
  together: { figures: Figures; firstReasons: FirstReason[]; leftOut: number };
}

/** A view of the newest windows between `since` and `until`. */
export async function monitorPeriod(runtime: Runtime, name: string, period: Period): Promise<MonitorPeriod> {
  const [start, since, until = Infinity] = (["window", "since", "until"] as const).map((key) =>
    timeOf(key, period[key], runtime.clock.now()),
  );
  const most = since === undefined ? DEFAULT_WINDOWS : MAX_WINDOWS;
  const windows = (await windowsOf(runtime, name, since ?? -Infinity, until, most)).reverse();
  const view = await viewOf(runtime, name, windows);
  const earlier =
    windows.length > 0 ? await windowsOf(runtime, name, -Infinity, windows.at(-1)!.start, 1) : [];
  const chosen =
    start === undefined
      ? windows
      : (await windowsOf(runtime, name, start, start + 1)).filter((window) => window.start === start);
  return { view, hasEarlier: earlier.length > 0, together: together(runtime, chosen) };
}

function together(runtime: Runtime, windows: Window[]): MonitorPeriod["together"] {
  const scored = windows.filter(({ totals }) => totals);
  const [newest] = scored;
  if (!newest) return { figures: figuresOf([], [], undefined), firstReasons: [], leftOut: 0 };
  const shapeOf = ({ metrics, spec }: Window): string => JSON.stringify([metrics, spec.slice_by]);
  const alike = scored.filter((window) => shapeOf(window) === shapeOf(newest));
  const totals = alike.map((window) => window.totals!).reduce((all, next) => mergeTotals(all, next));
  const figures = figuresOfWindow(runtime, { ...newest, totals });
  return { figures, firstReasons: totals.firstReasons, leftOut: scored.length - alike.length };
}

async function viewOf(runtime: Runtime, name: string, windows: Window[]): Promise<MonitorView> {
  const found = await lookUp(runtime, name);
  if (!found) throw unknownMonitor(runtime, name);
  const { listing, monitor } = found;
  return {
    ...listing,
    failures: Object.fromEntries(monitor?.failures ?? []),
    traces: await traceCounts(runtime.store, name),
    windows: windows.map((window) => windowView(runtime, window)),
    alerts: monitor?.alerts ?? [],
    baselines: (monitor?.watchers ?? [])
      .filter((watcher) => watcher.kind === "drift")
      .map(({ metric, source, detector }) => ({
        metric: metric.name,
        better: metric.better,
        source,
        value: detector.baseline,
        events: detector.events,
      })),
    spec: monitor?.spec ?? null,
  };
}

/** Reads the spec file as well as the document, so that the status is current and not that of the last sweep. */
async function lookUp(
  runtime: Runtime,
  name: string,
): Promise<{ listing: MonitorListing; monitor?: Monitor } | undefined> {
  const [stored, definition] = await Promise.all([
    getMonitor(runtime.store, name),
    readDefinition(runtime, name),
  ]);
  const monitor = stored?.data;
  if (!monitor && !definition) return undefined;
  const error =
    definition?.error ?? (definition?.generation === monitor?.generation ? monitor?.error : undefined);
  const listing: MonitorListing = {
    name,
    status: definition ? (error ? "broken" : "active") : "deleted",
    error,
    events: monitor?.events ?? NO_EVENTS,
    last_event_at: monitor?.lastEventAt === undefined ? null : isoTime(monitor.lastEventAt),
    open_alerts: monitor?.alerts.filter(({ state }) => state === "open").length ?? 0,
    waiting: monitor?.outage && { since: isoTime(monitor.outage.since), code: monitor.outage.code },
  };
  return { listing, monitor };
}

function windowView(runtime: Runtime, window: Window): WindowView {
  const folder = window.writtenAt === undefined ? null : windowFolder(window);
  return {
    start: isoTime(window.start),
    end: isoTime(window.end),
    closed: closesAt(window) <= runtime.clock.now(),
    events: window.events,
    ...figuresOfWindow(runtime, window),
    worst: Object.fromEntries(window.metrics.map(({ name }, i) => [name, window.worst[i]!])),
    output: folder && runtime.bucket(runtime.buckets.results).uri(folder),
    folder,
    erased: window.heldSince === undefined,
  };
}
