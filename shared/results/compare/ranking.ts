/** Ranks the compared runs on each metric. */
import { comparePairs } from "../../stats/paired.ts";
import { type Aligned, pairedMetricOf } from "./align.ts";
import { scoredPairs } from "./case-scores.ts";
import type { Candidate, ComparedMetric } from "./comparison.ts";
import { pairRows } from "./pairing.ts";

/** A candidate's place relative to the baseline follows its verdict, so that the two never disagree. */
export async function rankRuns(
  { tables, rowKeys }: Aligned,
  candidates: Candidate[],
  metrics: Map<string, Pick<ComparedMetric, "better">>,
): Promise<Map<string, ComparedMetric["ranking"]>> {
  const differenceOf = (index: number, name: string): Candidate["metrics"][string] | undefined => {
    const all = candidates[index - 1]?.metrics ?? {};
    return Object.hasOwn(all, name) ? all[name] : undefined;
  };
  const ranks = new Map(metrics.keys().map((name) => [name, tables.map(() => 1)]));
  const record = (name: string, first: number, second: number, verdict?: string): void => {
    if (verdict === "better") ranks.get(name)![first]!++;
    if (verdict === "worse") ranks.get(name)![second]!++;
  };

  const comparisons = (metrics.size * tables.length * (tables.length - 1)) / 2;
  for (let second = 1; second < tables.length; second++) {
    for (const name of metrics.keys()) record(name, 0, second, differenceOf(second, name)?.verdict);
    for (let first = 1; first < second; first++) {
      const pairing = await pairRows([tables[first]!, tables[second]!], rowKeys);
      for (const name of metrics.keys()) {
        if (!differenceOf(first, name) || !differenceOf(second, name)) continue;
        const pairs = scoredPairs(pairing, pairedMetricOf(pairing, name));
        record(name, first, second, comparePairs(pairs, comparisons)?.verdict);
      }
    }
  }

  return new Map(
    metrics.entries().map(([name, { better }]) => {
      const gain = (index: number): number =>
        (better === "higher" ? 1 : -1) * (differenceOf(index, name)?.difference ?? 0);
      const ranking = tables
        .map(({ result }, index) => ({ index, run: result.summary.run.id, rank: ranks.get(name)![index]! }))
        .filter(({ index }) => index === 0 || differenceOf(index, name))
        .sort((a, b) => a.rank - b.rank || gain(b.index) - gain(a.index));
      return [name, ranking];
    }),
  );
}
