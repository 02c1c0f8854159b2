import type { Measured } from "../../page.ts";
import { between, count, decimal, NONE } from "../format.ts";
import type { Column } from "../parts/table.tsx";

/** A run, or a window of a monitor. */
interface Scored {
  metrics: Measured[];
}

export function metricNames(items: Scored[]): string[] {
  return [...new Set(items.flatMap(({ metrics }) => metrics.map(({ name }) => name)))];
}

export function measuredAs(name: string, { metrics }: Scored): Measured | undefined {
  return metrics.find((metric) => metric.name === name);
}

export function meanColumns(items: Scored[]): Column<Scored>[] {
  return metricNames(items).map((name) => ({
    head: name,
    style: "number",
    value: (item) => measuredAs(name, item)?.mean,
    cell(item) {
      const metric = measuredAs(name, item);
      if (!metric) return NONE;
      return [
        <span title={`95% interval ${between(metric.ci95)}`}>{decimal(metric.mean)}</span>,
        metric.failed > 0 && <small class="bad">{count(metric.failed)} failed</small>,
      ];
    },
  }));
}
