import { isoTime } from "../../clock.ts";
import { idOf } from "../../hash.ts";
import { announce } from "../announce.ts";
import type { Pipeline } from "../pipeline.ts";
import type { Monitor } from "./state.ts";

const RESOLVED_KEPT = 100;

/** What an alert says when it opens. Ids and numbers, never an event's text. */
export interface Finding {
  kind: "drift" | "threshold" | "failures" | "silence" | "spec";
  metric?: string;
  message: string;
  /** The mean score or the share of failures, and the baseline or threshold that it was held against. */
  value?: number;
  limit?: number;
  /** When the trouble most likely began, and how many events there have been since. */
  since?: string;
  events?: number;
  /** The latest events that speak for it. */
  event_ids: string[];
}

export interface Alert extends Finding {
  id: string;
  monitor: string;
  /** Identifies the rule, which has at most one open alert. */
  rule: string;
  state: "open" | "resolved";
  opened_at: string;
  resolved_at?: string;
  /** `rule_changed` if the rule, its metric or its monitor was changed or removed. */
  resolution?: "recovered" | "rule_changed";
}

function openAlertOf({ alerts }: Monitor, rule: string): Alert | undefined {
  return alerts.find((alert) => alert.rule === rule && alert.state === "open");
}

/** Does nothing if the rule's alert is open already. */
export function openAlert(monitor: Monitor, rule: string, finding: Finding, now: number): void {
  if (openAlertOf(monitor, rule)) return;
  const id = idOf(monitor.name, rule, now, monitor.alerts[0]?.id);
  const alert: Alert = {
    id,
    monitor: monitor.name,
    rule,
    state: "open",
    opened_at: isoTime(now),
    ...finding,
  };
  monitor.alerts = [alert, ...monitor.alerts].filter(({ state }, i) => state === "open" || i < RESOLVED_KEPT);
  monitor.unannounced.push({ ...alert });
}

/** Does nothing unless the rule's alert is open. */
export function resolveAlert(
  monitor: Monitor,
  rule: string,
  now: number,
  resolution: Alert["resolution"] = "recovered",
): void {
  const alert = openAlertOf(monitor, rule);
  if (!alert) return;
  Object.assign(alert, { state: "resolved", resolved_at: isoTime(now), resolution });
  monitor.unannounced.push({ ...alert });
}

export async function announceAlert({ queue, log }: Pipeline, alert: Alert): Promise<void> {
  const { id, monitor, kind, metric } = alert;
  const change = alert.state === "open" ? "opened" : "resolved";
  const event = {
    id: `alert-${id}-${change}`,
    type: `evalweir.alert.${change}`,
    subject: `monitors/${monitor}`,
    time: alert.resolved_at ?? alert.opened_at,
    data: alert,
  };
  await announce(queue, event, { monitor, kind, metric });
  log(change === "opened" ? "ERROR" : "INFO", `alert ${change}`, {
    monitor,
    alert: id,
    kind,
    ...(metric && { metric }),
    detail: alert.resolution ?? alert.message,
  });
}
