import { Row } from "../../shared/dataset/rows/row.ts";
import type { ComputedMetric } from "../../shared/metrics/metric.ts";
import { builtInMetrics } from "../../shared/metrics/registry.ts";

export function create(name: string, options: object = {}) {
  const definition = builtInMetrics.find((metric) => metric.name === name)!;
  const context = { name, judge: { model: "none" }, env: {} };
  return definition.create(definition.options.parse(options), context) as ComputedMetric;
}

/** A row's score, or `not_applicable`. */
export function score(name: string, cells: Record<string, unknown>, options: object = {}) {
  const verdict = create(name, options).score(new Row(cells));
  if (typeof verdict === "number") return verdict;
  return verdict.status === "scored" ? verdict.score : verdict.status;
}

export const rowFailure = (code: string) => ({ name: "RowFailure", code });

export function thrownBy(action: () => unknown) {
  try {
    action();
  } catch (error) {
    return error;
  }
  throw new Error("nothing was thrown");
}
