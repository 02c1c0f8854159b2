/** Decides when an alert opens or resolves, by feeding scores and the time to each watcher: a rule with its state. */
import { badnessOf, type Direction } from "../../metrics/metric.ts";
import { durationOf } from "../../spec/monitor.ts";
import { observe } from "../../stats/drift.ts";
import { isoTime } from "../../util/clock.ts";
import type { CommittedBatch } from "../batch.ts";
import { optionsOf, windowStart } from "../options.ts";
import type { Monitor, RuleOf, SequentialWatcher, ThresholdWatcher } from "../state.ts";
import { openAlert, resolveAlert } from "./open-and-resolve.ts";

const EVIDENCE_KEPT = 10;

/** Feeds a batch to the monitor's watchers. Like all functions here, it changes the monitor in place. */
export function watchBatch(monitor: Monitor, batch: CommittedBatch, now: number): void {
  for (const watcher of monitor.watchers) {
    if (watcher.kind === "silence") continue;
    const values = watcher.kind === "failures" ? batch.failed : scoresFor(watcher, batch);
    if (!values) continue;
    if (watcher.kind === "threshold") addToThreshold(monitor, watcher, batch, values, now);
    else values.forEach((value, i) => value !== null && detect(monitor, watcher, value, batch, i, now));
  }
}

/** Checks the rules that depend on the time: silence, and thresholds whose window has ended. */
export function watchClock(monitor: Monitor, now: number): void {
  for (const watcher of monitor.watchers) {
    if (watcher.kind === "silence") watchSilence(monitor, watcher, now);
    if (watcher.kind !== "threshold") continue;
    // Wait until events stop coming. An hourly export sends a window after its end, in several batches.
    const quietSince = Math.max(watcher.until, watcher.lastAddedAt ?? 0);
    if (now >= quietSince + optionsOf(monitor.spec!).grace) checkThreshold(monitor, watcher, now);
  }
}

function watchSilence(monitor: Monitor, { key, duration }: RuleOf<"silence">, now: number): void {
  const since = monitor.lastEventAt ?? monitor.createdAt;
  if (now - since < durationOf(duration)) return resolveAlert(monitor, key, now);
  const message = `no event for ${duration}`;
  openAlert(monitor, key, { kind: "silence", message, since: isoTime(since), event_ids: [] }, now);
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
  if (baseline !== null) addEvidence(watcher, batch.ids[i]!, value, baseline, scale.better ?? "higher");
  const change = observe(detector, value, batch.receivedAt);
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

function addToThreshold(
  monitor: Monitor,
  watcher: ThresholdWatcher,
  batch: CommittedBatch,
  scores: (number | null)[],
  now: number,
): void {
  const { window } = optionsOf(batch.spec);
  // Cap the window at the current one, so that a sender whose clock is ahead cannot delay the check.
  const end = Math.min(batch.windowStart, windowStart(now, window)) + window;
  if (end > watcher.until) checkThreshold(monitor, watcher, now);
  if (end <= watcher.judgedUntil) return;
  if (watcher.events === 0) watcher.since = end - window;
  watcher.until = Math.max(watcher.until, end);
  watcher.lastAddedAt = now;
  scores.forEach((score, i) => {
    if (score === null) return;
    watcher.sum += score;
    watcher.events++;
    addEvidence(watcher, batch.ids[i]!, score, watcher.threshold, watcher.metric.better);
  });
}

/**
 * Opens or resolves a threshold's alert. With too few scores it does nothing, and they count towards the next window.
 */
function checkThreshold(monitor: Monitor, watcher: ThresholdWatcher, now: number): void {
  const { key, metric, threshold, events, since, evidence } = watcher;
  if (events < watcher.minEvents) return;
  // Rounded, or ten scores of 0.7 would fall short of 0.7.
  const mean = Number((watcher.sum / events).toPrecision(10));
  if (badnessOf(mean, metric.better) > badnessOf(threshold, metric.better)) {
    const message = `${metric.name} averages ${brief(mean)} over ${events} scores, worse than the threshold of ${threshold}`;
    const figures = { value: mean, limit: threshold, since: isoTime(since), events };
    openAlert(
      monitor,
      key,
      { kind: "threshold", metric: metric.name, message, ...figures, event_ids: evidence },
      now,
    );
  } else {
    resolveAlert(monitor, key, now);
  }
  Object.assign(watcher, { sum: 0, events: 0, evidence: [], judgedUntil: watcher.until });
}

function addEvidence(
  { evidence }: SequentialWatcher | ThresholdWatcher,
  id: string,
  score: number,
  level: number,
  better: Direction,
): void {
  if (badnessOf(score, better) > badnessOf(level, better) && evidence.push(id) > EVIDENCE_KEPT)
    evidence.shift();
}

const brief = (value: number): number => Number(value.toPrecision(3));
