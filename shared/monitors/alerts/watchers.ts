/** Decides when an alert opens or resolves, by feeding scores and the time to each watcher: a rule with its state. */
import { durationOf } from "../../spec/monitor.ts";
import { observe } from "../../stats/drift.ts";
import { HOUR, isoTime } from "../../util/clock.ts";
import type { CommittedBatch } from "../batch.ts";
import { optionsOf } from "../options.ts";
import type { Monitor, RuleOf, SequentialWatcher } from "../state.ts";
import { addEvidence, brief } from "./evidence.ts";
import { openAlert, resolveAlert } from "./open-and-resolve.ts";
import { addToOutage, checkOutage } from "./outage.ts";
import { addToThreshold, checkThreshold } from "./thresholds.ts";

/** With this many scores on time, a monitor has live traffic, and is not only being tried out before a replay. */
const LIVE_EVENTS = 10;

/** Feeds a batch to the monitor's watchers. Like all functions here, it changes the monitor in place. */
export function watchBatch(monitor: Monitor, batch: CommittedBatch, now: number): void {
  addToOutage(monitor, batch, now);
  for (const watcher of monitor.watchers) {
    if (watcher.kind === "silence") continue;
    const values = watcher.kind === "failures" ? batch.failed : scoresFor(watcher, batch);
    if (!values) continue;
    if (watcher.kind === "threshold") addToThreshold(watcher, batch, values, now);
    else if (watcher.kind === "failures" || speaksOfPresent(watcher, batch, values))
      values.forEach((value, i) => value !== null && detect(monitor, watcher, value, batch, i, now));
  }
}

/** False of events from long before the live traffic, which say nothing about whether that is drifting. */
function speaksOfPresent(
  watcher: SequentialWatcher,
  batch: CommittedBatch,
  scores: (number | null)[],
): boolean {
  const { window } = optionsOf(batch.spec);
  const { start = 0, events = 0 } = watcher.live ?? {};
  const lateFrom = batch.windowStart + window + Math.max(window, HOUR);
  if (batch.receivedAt >= lateFrom) return events < LIVE_EVENTS || start < lateFrom;
  const added = scores.filter((score) => score !== null).length;
  if (added > 0) watcher.live = { start: Math.max(start, batch.windowStart), events: events + added };
  return true;
}

/** Checks the rules that depend on the time, and returns when one of them next needs that. */
export function watchClock(monitor: Monitor, now: number): number {
  checkOutage(monitor, now);
  const next = monitor.watchers.map((watcher) => {
    if (watcher.kind === "silence") return watchSilence(monitor, watcher, now);
    return watcher.kind === "threshold" ? checkThreshold(monitor, watcher, now) : Infinity;
  });
  return Math.min(...next);
}

function watchSilence(monitor: Monitor, { key, duration }: RuleOf<"silence">, now: number): number {
  const since = monitor.lastEventAt ?? monitor.createdAt;
  const dueAt = since + durationOf(duration);
  const message = `no event for ${duration}`;
  if (now < dueAt) resolveAlert(monitor, key, now);
  else openAlert(monitor, key, { kind: "silence", message, since: isoTime(since), event_ids: [] }, now);
  return now < dueAt ? dueAt : Infinity;
}

/** The batch's scores for the rule's metric. Undefined if the metric had another signature when they were scored. */
function scoresFor(
  { metric }: RuleOf<"drift" | "threshold">,
  batch: CommittedBatch,
): (number | null)[] | undefined {
  return batch.scores[
    batch.metrics.findIndex(({ name, signature }) => name === metric.name && signature === metric.signature)
  ];
}

function detect(
  monitor: Monitor,
  watcher: SequentialWatcher,
  value: number,
  batch: CommittedBatch,
  i: number,
  now: number,
): void {
  const { detector } = watcher;
  const { baseline, scale } = detector;
  if (baseline !== null)
    addEvidence(watcher.evidence, batch.ids[i]!, value, baseline, scale.better ?? "higher");
  // A replayed event is dated by its window, and not by its arrival.
  const { window, grace } = optionsOf(batch.spec);
  const isLate = batch.receivedAt > batch.windowStart + window + grace;
  const change = observe(detector, value, isLate ? batch.windowStart : batch.receivedAt);
  if (change?.alert === "resolved") resolveAlert(monitor, watcher.key, now);
  if (change?.alert !== "opened") return;

  const { mean, events } = change;
  const metric = watcher.kind === "drift" ? watcher.metric.name : undefined;
  const message = metric
    ? `${metric} averages ${brief(mean)} over the last ${events} scores, against a baseline of ${brief(baseline!)}`
    : `${brief(100 * mean)}% of the last ${events} events failed, where ${brief(100 * baseline!)}% may`;
  const figures = { value: mean, limit: baseline!, since: isoTime(change.since), events };
  openAlert(
    monitor,
    watcher.key,
    { kind: watcher.kind, metric, message, ...figures, event_ids: [...watcher.evidence] },
    now,
  );
}
