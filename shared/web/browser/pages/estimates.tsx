/** Table columns for the metrics' means in runs or in a monitor's windows. */
import type { MetricEstimate } from "../../page.ts";
import type { Column } from "../components/table.tsx";
import { between, count, decimal, NONE } from "../format.ts";

interface Scored {
  metrics: MetricEstimate[];
}

export function metricNames(items: Scored[]): string[] {
  return [...new Set(items.flatMap(({ metrics }) => metrics.map(({ name }) => name)))];
}

export function estimateOf(name: string, { metrics }: Scored): MetricEstimate | undefined {
  return metrics.find((metric) => metric.name === name);
}

export function meanColumns(items: Scored[]): Column<Scored>[] {
  return metricNames(items).map((name) => ({
    head: name,
    style: "number",
    value: (item) => estimateOf(name, item)?.mean,
    cell(item) {
      const metric = estimateOf(name, item);
      if (!metric) return NONE;
      return [
        <span title={`95% interval ${between(metric.ci95)}`}>{decimal(metric.mean)}</span>,
        metric.failed > 0 && <small class="bad">{count(metric.failed)} failed</small>,
      ];
    },
  }));
}
