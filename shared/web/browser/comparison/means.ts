/** Arranges a comparison's means and ranks by metric, for its charts. */
import type { ComparedMetric, Comparison, Place } from "../../../results/compare/comparison.ts";
import { placeText } from "../../../results/compare/wording.ts";
import type { Range } from "../../../stats/interval.ts";
import type { Estimate } from "../../page.ts";
import { extentOf } from "../charts/scale.ts";

export interface MetricMeans extends Pick<ComparedMetric, "better"> {
  name: string;
  range: Range;
  /** Best first. A run is left out if its metric of this name measures something else. */
  runs: (Estimate & Place & { label: string })[];
}

export function meansOf({ runs, metrics }: Comparison): MetricMeans[] {
  return Object.entries(metrics)
    .filter(([, { ranking }]) => ranking.length > 0)
    .map(([name, { range, better, ranking }]) => {
      const ranked = ranking.map((place) => ({
        ...runs[place.index]!.metrics[name]!,
        ...place,
        label: placeText(place, ranking),
      }));
      const ends = ranked.flatMap(({ mean, ci95 }) => [mean, ...(ci95 ?? [])]);
      return { name, better, range: range ?? extentOf([0, ...ends]), runs: ranked };
    });
}
