/** Computes a result's means, intervals and slices from the totals of its rows. */
import { type CaseTally, type CaseTotals, MAX_TRIALS } from "../stats/case-tally.ts";
import { varianceOf } from "../stats/clusters.ts";
import { meanInterval } from "../stats/interval.ts";
import { mean, sampleStd } from "../stats/moments.ts";
import { failedRows, type Tally } from "../stats/tally.ts";
import type { Group, Totals } from "../stats/totals.ts";
import type { Figures, MetricStatistics, Scores, SummarizedMetric } from "./summary.ts";

/** A slice has pass@K and pass^K up to this K, since a run may have thousands of slices. */
const MAX_K_IN_SLICE = 10;

/** `cases` is for a run in which some case has several rows. `areDeclared` if its spec says so too. */
export function figuresOf(
  metrics: SummarizedMetric[],
  sliceBy: string[],
  totals: Totals | undefined,
  cases?: CaseTotals & { areDeclared: boolean },
): Figures {
  if (!totals) return { summary_metrics: { row_count: 0 }, statistics: {} };
  const largestK = metrics.map((metric, i) =>
    cases ? largestKOf(metric, cases.all[i]!, cases.areDeclared) : 0,
  );
  const overall = scoresOf(metrics, totals, cases?.all, largestK);
  const described = metrics.map(({ name, signature, module_hash, range = null, better }, i) => {
    const distribution = totals.distributions[i]!.toSorted(([a], [b]) => a - b);
    return [
      name,
      {
        ...overall.statistics[name]!,
        signature,
        ...(module_hash && { module_hash }),
        range,
        better,
        distribution,
      },
    ] as const;
  });
  const sliceCount = totals.slices.reduce((count, groups) => count + (groups?.length ?? 0), 0);
  const slices = sliceBy.map((column, i) => {
    const groups = totals.slices[i]?.map(([value, group], at) => {
      const limits = largestK.map((k) => Math.min(k, MAX_K_IN_SLICE));
      return [value, scoresOf(metrics, group, cases?.slices[i]?.[at], limits, sliceCount)] as const;
    });
    return [column, groups ? Object.fromEntries(groups) : null] as const;
  });
  return {
    summary_metrics: overall.summary_metrics,
    statistics: Object.fromEntries(described),
    ...(slices.length > 0 && { slices: Object.fromEntries(slices) }),
  };
}

/** 0 unless the scores are passes and failures. A few repeats by accident do not make a run one of trials. */
function largestKOf({ range, better }: SummarizedMetric, cases: CaseTally, areDeclared: boolean): number {
  const isPassRate =
    better === "higher" && (!range || String(range) === "0,1") && cases.passRates(1) !== undefined;
  return isPassRate && (areDeclared || cases.fewestTrials > 1) ? Math.min(cases.fewestTrials, MAX_TRIALS) : 0;
}

function passFigures(cases: CaseTally, largestK: number): Record<string, number | null> {
  const rates = Array.from({ length: largestK }, (_, i) => cases.passRates(i + 1));
  return Object.fromEntries([
    ...rates.map((rate, i) => [`pass@${i + 1}`, rate?.any ?? null] as const),
    ...rates.map((rate, i) => [`pass^${i + 1}`, rate?.all ?? null] as const),
  ]);
}

function scoresOf(
  metrics: SummarizedMetric[],
  group: Group,
  cases: CaseTally[] | undefined,
  largestK: number[],
  copies = 1,
): Scores {
  const scores: Scores = { summary_metrics: { row_count: group.rows }, statistics: {} };
  metrics.forEach((summarized, i) => {
    const tally = group.tallies[i]!;
    const extras = summarized.metric?.summarize?.({
      scored: tally.moments.n,
      counts: tally.counts,
      copies,
      sketch: tally.sketch,
      categories: tally.categories && new Map(tally.categories),
    });
    const values = {
      mean: mean(tally.moments),
      std: sampleStd(tally.moments),
      ...extras?.summary,
      ...(cases && passFigures(cases[i]!, largestK[i]!)),
    };
    for (const [key, value] of Object.entries(values))
      scores.summary_metrics[`${summarized.name}/${key}`] = value;
    scores.statistics[summarized.name] = {
      ...statisticsOf(summarized, tally, cases?.[i]),
      ...extras?.statistics,
    };
  });
  return scores;
}

function statisticsOf(
  { range, metric }: SummarizedMetric,
  tally: Tally,
  cases?: CaseTally,
): MetricStatistics {
  const scored = tally.moments.n;
  const failed = failedRows(tally);
  const sample = cases?.clusters.sample();
  return {
    scored,
    not_applicable: tally.notApplicable,
    failed,
    ...(failed > 0 && { failures: Object.fromEntries(tally.failures) }),
    ci95: meanInterval(tally.moments, range, 0.95, sample),
    ...(sample && {
      cases: cases!.clusters.count,
      standard_error: sample.n >= 2 ? Math.sqrt(varianceOf(sample)) : null,
    }),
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
