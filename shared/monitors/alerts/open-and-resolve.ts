/** Opens, resolves and announces a monitor's alerts. `watchers.ts` decides when. */
import { announce } from "../../runs/announce.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { isoTime } from "../../util/clock.ts";
import { idOf } from "../../util/hash.ts";
import type { Alert, AlertFinding, Monitor } from "../state.ts";

const RESOLVED_KEPT = 100;

function openAlertOf({ alerts }: Monitor, rule: string): Alert | undefined {
  return alerts.find((alert) => alert.rule === rule && alert.state === "open");
}

export const isAlertOpen = (monitor: Monitor, rule: string): boolean =>
  openAlertOf(monitor, rule) !== undefined;

/** Does nothing if the rule's alert is open already. */
export function openAlert(monitor: Monitor, rule: string, finding: AlertFinding, now: number): void {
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

export async function announceAlert({ queue, log }: Runtime, alert: Alert): Promise<void> {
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
