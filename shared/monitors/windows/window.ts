/** A window's stored document: the counts and totals of a monitor's events in one period of time. */
import { badnessOf, type MetricInfo } from "../../metrics/metric.ts";
import { addUsage, NO_USAGE, rounded } from "../../models/budget/usage.ts";
import type { Usage } from "../../models/model.ts";
import type { Backend } from "../../ports/backend.ts";
import type { Write } from "../../ports/store.ts";
import { figuresOf } from "../../results/figures.ts";
import { ResultFolder } from "../../results/folder.ts";
import type { Figures } from "../../results/summary.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import type { Spec } from "../../spec/spec.ts";
import { mergeTotals, type Totals } from "../../stats/totals.ts";
import { DAY, isoTime } from "../../util/clock.ts";
import { idOf } from "../../util/hash.ts";
import type { CommittedBatch } from "../batch.ts";
import { MONITOR_COLLECTIONS } from "../collections.ts";
import { planOfMonitor } from "../definition.ts";
import { optionsOf } from "../options.ts";
import { addEventCounts, type EventCounts, NO_EVENTS } from "../state.ts";
import { totalsWithoutText, withoutCategories } from "./without-text.ts";

const WORST_KEPT = 5;
const MAX_TOTALS_BYTES = 300_000;
/** How long a window is listed after its last change. It must outlast the longest retention, for erasure. */
export const HISTORY = 400 * DAY;

export interface Example {
  id: string;
  score: number;
}

export interface Window {
  id: string;
  monitor: string;
  start: number;
  end: number;
  spec: Spec;
  metrics: MetricInfo[];
  events: EventCounts;
  usage: Usage;
  totals?: Totals;
  /** For each metric, the events with the worst scores. */
  worst: Example[][];
  /** How many manifests have been added, and so the number of the next. */
  pages: number;
  /** When its oldest row was received. Undefined once the rows are erased. */
  heldSince?: number;
  /** True while its result files are missing or out of date. */
  unwritten: boolean;
  writtenAt?: number;
}

/** Rows that were scored or stored in different ways never share a window. */
export function windowIdOf({ monitor, windowStart, spec, metrics }: CommittedBatch): string {
  const { window, storeText, keepColumns } = optionsOf(spec);
  const shape = idOf(monitor, metrics, spec.columns, spec.slice_by, window, storeText, keepColumns);
  return `${stampOf(windowStart)}-${shape}`;
}

/** A time as it begins a window's id. */
export const stampOf = (time: number): string => isoTime(time).replace(/[-:]|\.000/g, "");

export const windowFolder = ({ monitor, id }: Window): string => `monitors/${monitor}/${id}`;
export const closesAt = ({ end, spec }: Window): number => end + optionsOf(spec).grace;

/**
 * When a window's text is due to be erased. The current spec applies to old windows too, so shortening the retention
 * or turning off `store_text` erases them.
 */
export function erasedAt({ heldSince, spec }: Window, current: Spec): number {
  const { keepFor, storeText } = optionsOf(current);
  return optionsOf(spec).storeText && !storeText ? 0 : heldSince! + keepFor;
}

export function newWindow(batch: CommittedBatch): Window {
  const { monitor, windowStart: start, spec, metrics, receivedAt } = batch;
  return {
    id: windowIdOf(batch),
    monitor,
    start,
    end: start + optionsOf(spec).window,
    spec,
    metrics,
    events: NO_EVENTS,
    usage: NO_USAGE,
    worst: metrics.map(() => []),
    pages: 0,
    heldSince: receivedAt,
    unwritten: false,
  };
}

export function addBatch(window: Window, batch: CommittedBatch): void {
  window.events = addEventCounts(window.events, batch.events);
  window.usage = rounded(addUsage(window.usage, batch.usage));
  if (!batch.rows) return;
  const isErased = window.heldSince === undefined;
  const { totals } = batch.rows;
  window.totals = mergeTotals(window.totals, isErased ? totalsWithoutText(totals, window.spec) : totals);
  if (!isErased) window.heldSince = Math.min(window.heldSince!, batch.receivedAt);
  window.unwritten = true;
  window.worst = window.metrics.map(({ better }, i) => {
    const examples = batch.scores[i]!.flatMap((score, at) =>
      score === null ? [] : { id: batch.ids[at]!, score },
    );
    return [...window.worst[i]!, ...examples]
      .sort((a, b) => badnessOf(b.score, better) - badnessOf(a.score, better))
      .slice(0, WORST_KEPT);
  });
}

/** The window once its text is erased: no rows, and only the figures that hold no text. */
export function erased(window: Window): Window {
  const totals = window.totals && totalsWithoutText(window.totals, window.spec);
  return { ...window, totals, heldSince: undefined, unwritten: totals !== undefined };
}

export function windowWrite(window: Window, ifVersion: string | null, now: number): Write {
  const { id, monitor, start, heldSince, unwritten, totals } = window;
  return {
    collection: MONITOR_COLLECTIONS.windows,
    id,
    data: { ...window, totals: totals && limitSize(totals) },
    fields: {
      monitor,
      start,
      ...(heldSince !== undefined && { held_since: heldSince }),
      ...(unwritten && { unwritten: monitor }),
    },
    expiresAt: now + HISTORY,
    ifVersion,
  };
}

/** Shrinks totals until they fit a document, by dropping the largest `slice_by` columns and then the categories. */
export function limitSize(totals: Totals): Totals {
  const sizeOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));
  if (sizeOf(totals) <= MAX_TOTALS_BYTES) return totals;
  if (totals.slices.every((groups) => groups === null)) return { ...totals, ...withoutCategories(totals) };
  const sizes = totals.slices.map((groups) => (groups ? sizeOf(groups) : 0));
  return limitSize({ ...totals, slices: totals.slices.with(sizes.indexOf(Math.max(...sizes)), null) });
}

export function figuresOfWindow(runtime: Runtime, { spec, metrics, totals }: Window): Figures {
  const summarized = planOfMonitor(runtime, spec).metrics.map(({ metric }, i) => ({
    ...metrics[i]!,
    metric,
  }));
  return figuresOf(summarized, spec.slice_by ?? [], totals);
}

export function folderOfWindow(backend: Backend, window: Window): ResultFolder {
  return new ResultFolder(backend.bucket(backend.buckets.results), `${windowFolder(window)}/`);
}
