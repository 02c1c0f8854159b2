/** Keeps a custom metric's columns from an earlier result out of a row that now fails. */
import type { Row } from "../dataset/rows/row.ts";
import type { Outcome } from "../metrics/metric.ts";
import type { PlannedMetric } from "./plan.ts";

/**
 * A failed row does not say which columns the function writes, so the batch's other rows do. If they all failed, every
 * column under the metric's name counts. `outcomes` has a list for each row, and is changed in place.
 */
export function markStaleDetails(
  metrics: PlannedMetric[],
  rows: Row[],
  outcomes: (Outcome | undefined)[][],
): void {
  metrics.forEach(({ name, metric }, i) => {
    if (metric.kind !== "custom") return;
    const answered = outcomes
      .map((ofRow) => ofRow[i])
      .filter((outcome) => outcome && outcome.status !== "failed");
    const written = new Set(answered.flatMap((outcome) => Object.keys(outcome!.details ?? {})));
    rows.forEach((row, at) => {
      const outcome = outcomes[at]![i];
      if (outcome?.status !== "failed" || !row.names.includes(`${name}/score`)) return;
      const own = row.names
        .filter((key) => key.startsWith(`${name}/`))
        .map((key) => key.slice(name.length + 1));
      const stale = own.filter((key) => answered.length === 0 || written.has(key));
      outcomes[at]![i] = { ...outcome, details: Object.fromEntries(stale.map((key) => [key, undefined])) };
    });
  });
}
