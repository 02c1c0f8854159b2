/** Threshold rules: each window is held to the threshold on its own scores, in whatever order they arrive. */
import { badnessOf } from "../../metrics/metric.ts";
import { isoTime, MINUTE } from "../../util/clock.ts";
import type { CommittedBatch } from "../batch.ts";
import { optionsOf } from "../options.ts";
import type { Monitor, ThresholdWatcher, WatchedWindow } from "../state.ts";
import { addEvidence, brief, EVIDENCE_KEPT } from "./evidence.ts";
import { isAlertOpen, openAlert, resolveAlert } from "./open-and-resolve.ts";

/** Scores that keep trickling in put off a window's check for no longer than this. */
const MAX_DELAY = 15 * MINUTE;
/** What all of a monitor's threshold rules may take of its document. */
const MAX_BYTES = 200_000;
const CHECKED_KEPT = 200;

export function addToThreshold(
  watcher: ThresholdWatcher,
  batch: CommittedBatch,
  scores: (number | null)[],
  now: number,
): void {
  const { window: length, grace } = optionsOf(batch.spec);
  const [start, end] = [batch.windowStart, batch.windowStart + length];
  // Its earlier scores are forgotten, and the late ones alone would give a false picture.
  if (end <= watcher.forgottenUntil) return;
  if (!batch.waiting && scores.every((score) => score === null)) return;
  let window = watcher.windows.findLast((other) => other.start <= start && other.end === end);
  if (!window) {
    window = { start, end, sum: 0, events: 0, evidence: [] };
    watcher.windows.splice(watcher.windows.findLastIndex((other) => other.end <= end) + 1, 0, window);
  }
  // Wait until scores stop coming. An export sends a window after its end, and a judge finishes in any order.
  const quietFrom = Math.max(end, now, batch.waiting ? batch.waiting.until + MINUTE : 0);
  const latest = batch.waiting || !window.due ? quietFrom + MAX_DELAY : window.due.latest;
  window.due = { at: Math.min(latest, Math.max(window.due?.at ?? 0, quietFrom + grace)), latest };
  for (const [i, score] of scores.entries()) {
    if (score === null) continue;
    window.sum += score;
    window.events++;
    addEvidence(window.evidence, batch.ids[i]!, score, watcher.threshold, watcher.metric.better);
  }
}

/** Checks the windows that are due, oldest first, and returns when the next one is. */
export function checkThreshold(monitor: Monitor, watcher: ThresholdWatcher, now: number): number {
  let next = Infinity;
  for (const window of watcher.windows) {
    if (!window.due) continue;
    if (window.due.at <= now) {
      check(monitor, watcher, window, now);
      continue;
    }
    next = Math.min(next, window.due.at);
    if (window.end >= watcher.judgedUntil) break;
  }
  return next;
}

/** Forgets the oldest windows, to keep the monitor's document small. One that is not yet due is checked first. */
export function trimThresholds(monitor: Monitor, now: number): void {
  const watchers = monitor.watchers.filter((watcher) => watcher.kind === "threshold");
  const sizeOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));
  for (const watcher of watchers) {
    const { windows } = watcher;
    let excess = sizeOf(windows) - MAX_BYTES / watchers.length;
    while ((excess > 0 && windows.length > 2) || (windows.length > CHECKED_KEPT && !windows[0]!.due)) {
      const oldest = windows[0]!;
      excess -= sizeOf(oldest);
      if (oldest.due) check(monitor, watcher, oldest, now);
      windows.shift();
      watcher.forgottenUntil = Math.max(watcher.forgottenUntil, oldest.end);
      // Scores that no verdict has covered yet go on to the next window.
      if (oldest.wasWorse === undefined) watcher.leftOver = pooled([watcher.leftOver ?? [], oldest].flat());
      else watcher.leftOver = undefined;
    }
  }
}

function check(monitor: Monitor, watcher: ThresholdWatcher, window: WatchedWindow, now: number): void {
  const { key, metric, threshold } = watcher;
  window.due = undefined;
  const pool = poolOf(watcher, window);
  const { start, sum, events, evidence } = pooled(pool);
  if (events < watcher.minEvents) return;
  // Rounded, or ten scores of 0.7 would fall short of 0.7.
  const mean = Number((sum / events).toPrecision(10));
  const isWorse = badnessOf(mean, metric.better) > badnessOf(threshold, metric.better);
  const isPast = window.end < watcher.judgedUntil;
  const isKnown = window.wasWorse === true || isAlertOpen(monitor, key);
  for (const each of pool) Object.assign(each, { wasWorse: isWorse, evidence: [] });
  watcher.judgedUntil = Math.max(watcher.judgedUntil, window.end);
  if (isPast && isKnown) return;
  if (isWorse) {
    const message = `${metric.name} averages ${brief(mean)} over ${events} scores, worse than the threshold of ${threshold}`;
    const figures = { value: mean, limit: threshold, since: isoTime(start), events };
    openAlert(
      monitor,
      key,
      { kind: "threshold", metric: metric.name, message, ...figures, event_ids: evidence },
      now,
    );
  }
  // A past window's alert resolves at once, since a later window is known to be fine.
  if (!isWorse || isPast) resolveAlert(monitor, key, now);
}

/** The window alone if it has enough scores; otherwise also those just before it that had too few for a verdict. */
function poolOf({ windows, minEvents, leftOver }: ThresholdWatcher, window: WatchedWindow): WatchedWindow[] {
  if (window.events >= minEvents) return [window];
  const before = [leftOver ?? [], windows.slice(0, windows.indexOf(window))].flat();
  const last = before.findLastIndex(({ due, wasWorse }) => due !== undefined || wasWorse !== undefined);
  return [...before.slice(last + 1), window];
}

function pooled(windows: WatchedWindow[]): WatchedWindow {
  return {
    start: (windows.find(({ events }) => events > 0) ?? windows[0]!).start,
    end: windows.at(-1)!.end,
    sum: windows.reduce((total, { sum }) => total + sum, 0),
    events: windows.reduce((total, { events }) => total + events, 0),
    evidence: windows.flatMap(({ evidence }) => evidence).slice(-EVIDENCE_KEPT),
  };
}

/** Version 0.1.0 kept one sum, of the scores since the last verdict. */
export function upgradeThreshold(watcher: ThresholdWatcher, grace: number): ThresholdWatcher {
  if (watcher.windows) return watcher;
  const {
    sum,
    events,
    since,
    until,
    evidence,
    lastAddedAt = 0,
    ...rule
  } = watcher as ThresholdWatcher &
    Omit<WatchedWindow, "start"> & { since: number; until: number; lastAddedAt?: number };
  const at = Math.max(until, lastAddedAt) + grace;
  const open = { start: since, end: until, sum, events, evidence, due: { at, latest: at + MAX_DELAY } };
  return { ...rule, windows: events > 0 ? [open] : [], forgottenUntil: rule.judgedUntil };
}
