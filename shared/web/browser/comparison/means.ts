/** Arranges a comparison's means and ranks by metric, for its charts. */
import type { ComparedMetric, Comparison } from "../../../results/compare/comparison.ts";
import type { Range } from "../../../stats/interval.ts";
import type { Estimate } from "../../page.ts";
import { extentOf } from "../charts/scale.ts";

export interface MetricMeans extends Pick<ComparedMetric, "better"> {
  name: string;
  range: Range;
  /** Best first. Unranked runs are left out, because their metric of this name measures something else. */
  runs: (Estimate & { index: number; rank: number; tied: boolean })[];
}

export function meansOf({ runs, metrics }: Comparison): MetricMeans[] {
  return Object.entries(metrics)
    .filter(([, { ranking }]) => ranking.length > 0)
    .map(([name, { range, better, ranking }]) => {
      const ranked = ranking.map(({ index, rank }) => ({
        ...runs[index]!.metrics[name]!,
        index,
        rank,
        tied: ranking.filter((other) => other.rank === rank).length > 1,
      }));
      const ends = ranked.flatMap(({ mean, ci95 }) => [mean, ...(ci95 ?? [])]);
      return { name, better, range: range ?? extentOf([0, ...ends]), runs: ranked };
    });
}
