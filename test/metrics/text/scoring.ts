import { Row } from "../../../shared/dataset/rows/row.ts";
import type { ComputedMetric, MetricContext, Scored } from "../../../shared/metrics/metric.ts";
import { textMetrics } from "../../../shared/metrics/registry.ts";

export function create(name: string, options = {}) {
  const definition = textMetrics.find((metric) => metric.name === name)!;
  return definition.create(definition.options.parse(options), { name } as MetricContext) as ComputedMetric;
}

export function score(name: string, response: string, reference: string | string[], options = {}) {
  const verdict = create(name, options).score(new Row({ response, reference }));
  return typeof verdict === "number" ? verdict : (verdict as Scored).score;
}

export function countsOf(name: string, response: string, reference: string | string[], options = {}) {
  return (create(name, options).score(new Row({ response, reference })) as Scored).counts!;
}

export function corpusScore(name: string, rows: [string, string | string[]][]) {
  const counts = rows.map(([response, reference]) => countsOf(name, response, reference));
  return create(name).corpus!(counts.reduce((sums, row) => sums.map((sum, at) => sum + row[at]!)));
}
