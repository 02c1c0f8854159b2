/** Follows whether a monitor's events are waiting for a model, and raises an alert if that lasts. */
import { isoTime, MINUTE } from "../../util/clock.ts";
import type { CommittedBatch } from "../batch.ts";
import type { Monitor } from "../state.ts";
import { openAlert, resolveAlert } from "./open-and-resolve.ts";

export const OUTAGE_RULE = "outage";
const ALERT_AFTER = 5 * MINUTE;
/** If no try has failed for this long, no event is waiting any more. It is longer than a delivery. */
const OVER_AFTER = 15 * MINUTE;

export function addToOutage(monitor: Monitor, { waiting, events, usage }: CommittedBatch, now: number): void {
  if (events.scored > 0 && usage.calls > 0) Object.assign(monitor, { answeredAt: now, outage: undefined });
  else if (waiting) monitor.outage = { since: monitor.outage?.since ?? now, seenAt: now, code: waiting.code };
}

/** Events that wait are not failed, so the rule for failures would stay silent. This speaks in its place. */
export function checkOutage(monitor: Monitor, now: number): void {
  if (monitor.outage && now - monitor.outage.seenAt > OVER_AFTER) monitor.outage = undefined;
  const { outage, watchers } = monitor;
  if (!outage || watchers.length === 0) return resolveAlert(monitor, OUTAGE_RULE, now);
  if (outage.seenAt - outage.since < ALERT_AFTER) return;
  const message = `events are waiting for a model that fails (${outage.code})`;
  openAlert(
    monitor,
    OUTAGE_RULE,
    { kind: "failures", message, since: isoTime(outage.since), event_ids: [] },
    now,
  );
}
