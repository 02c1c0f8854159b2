/** Computes a result's means, intervals and slices from the totals of its rows. */
import { meanInterval } from "../stats/interval.ts";
import { mean, sampleStd } from "../stats/moments.ts";
import { failedRows, type Tally } from "../stats/tally.ts";
import type { Group, Totals } from "../stats/totals.ts";
import type { Figures, MetricStatistics, Scores, SummarizedMetric } from "./summary.ts";

export function figuresOf(
  metrics: SummarizedMetric[],
  sliceBy: string[],
  totals: Totals | undefined,
): Figures {
  if (!totals) return { summary_metrics: { row_count: 0 }, statistics: {} };
  const overall = scoresOf(metrics, totals);
  const described = metrics.map(({ name, signature, range = null, better }, i) => {
    const distribution = totals.distributions[i]!.toSorted(([a], [b]) => a - b);
    return [name, { ...overall.statistics[name]!, signature, range, better, distribution }] as const;
  });
  const slices = sliceBy.map((column, i) => {
    const groups = totals.slices[i]?.map(([value, group]) => [value, scoresOf(metrics, group)] as const);
    return [column, groups ? Object.fromEntries(groups) : null] as const;
  });
  return {
    summary_metrics: overall.summary_metrics,
    statistics: Object.fromEntries(described),
    ...(slices.length > 0 && { slices: Object.fromEntries(slices) }),
  };
}

function scoresOf(metrics: SummarizedMetric[], group: Group): Scores {
  const scores: Scores = { summary_metrics: { row_count: group.rows }, statistics: {} };
  metrics.forEach((summarized, i) => {
    const tally = group.tallies[i]!;
    const extras = summarized.metric?.summarize?.({
      scored: tally.moments.n,
      counts: tally.counts,
      categories: tally.categories && new Map(tally.categories),
    });
    const values = { mean: mean(tally.moments), std: sampleStd(tally.moments), ...extras?.summary };
    for (const [key, value] of Object.entries(values))
      scores.summary_metrics[`${summarized.name}/${key}`] = value;
    scores.statistics[summarized.name] = { ...statisticsOf(summarized, tally), ...extras?.statistics };
  });
  return scores;
}

function statisticsOf({ range, metric }: SummarizedMetric, tally: Tally): MetricStatistics {
  const scored = tally.moments.n;
  const failed = failedRows(tally);
  return {
    scored,
    not_applicable: tally.notApplicable,
    failed,
    ...(failed > 0 && { failures: Object.fromEntries(tally.failures) }),
    ci95: meanInterval(tally.moments, range),
    bounds: boundsOf(tally, failed, range),
    ...(metric?.corpus && { corpus: scored > 0 ? metric.corpus(tally.counts) : null }),
  };
}

function boundsOf(
  { moments }: Tally,
  failed: number,
  range?: readonly [number, number],
): [number, number] | null {
  if (failed === 0) {
    const exact = mean(moments);
    return exact === null ? null : [exact, exact];
  }
  const meanWith = (score: number): number => (moments.sum + failed * score) / (moments.n + failed);
  return range ? [meanWith(range[0]), meanWith(range[1])] : null;
}
