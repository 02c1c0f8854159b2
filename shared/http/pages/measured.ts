import type { Figures } from "../../results/summary.ts";
import type { Measured } from "../../web/page.ts";

/** What a trend needs of a run or a window. */
export function measuredIn({ statistics, summary_metrics }: Figures): Measured[] {
  return Object.entries(statistics).map(([name, { ci95, failed, signature, range, better }]) => ({
    name,
    mean: summary_metrics[`${name}/mean`] ?? null,
    ci95,
    failed,
    signature,
    range,
    better,
  }));
}
