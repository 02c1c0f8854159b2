/** Ranks the compared runs on each metric. */
import { canShowDifference, comparePairs } from "../../stats/paired.ts";
import { shareOf } from "../sample.ts";
import { type Aligned, pairedMetricOf } from "./align.ts";
import { scoredPairs } from "./case-scores.ts";
import type { Candidate, ComparedMetric, MetricDifference, Place } from "./comparison.ts";
import { MIN_COVERAGE } from "./lost-rows.ts";
import { pairRows } from "./pairing.ts";
import type { ScoreTable } from "./score-table.ts";

/** How the later of two runs stands to the earlier. `unknown` if their pairs could not have shown a difference. */
interface Match {
  first: number;
  second: number;
  outcome: "better" | "worse" | "tie" | "unknown";
}

/** A candidate's place relative to the baseline follows its verdict, so that the two never disagree. */
export async function rankRuns(
  { tables, rowKeys, pairings }: Aligned,
  candidates: Candidate[],
  metrics: Map<string, Pick<ComparedMetric, "better">>,
): Promise<Map<string, Place[]>> {
  const differenceOf = (index: number, name: string): MetricDifference | undefined => {
    const all = candidates[index - 1]?.metrics ?? {};
    return Object.hasOwn(all, name) ? all[name] : undefined;
  };
  const takesPart = (index: number, name: string): boolean => index === 0 || !!differenceOf(index, name);
  const countsOf = (index: number, name: string): { scored: number; failed: number } =>
    tables[index]!.result.summary.statistics[name]!;

  const shares = tables.map(({ result }) => shareOf(result.summary.run.sample));
  const matches = new Map(metrics.keys().map((name) => [name, [] as Match[]]));
  const comparisons = (metrics.size * tables.length * (tables.length - 1)) / 2;
  for (let second = 1; second < tables.length; second++) {
    for (let first = 0; first < second; first++) {
      const pairing =
        first === 0 ? pairings[second - 1]! : await pairRows([tables[first]!, tables[second]!], rowKeys);
      for (const name of metrics.keys()) {
        if (!takesPart(first, name) || !takesPart(second, name)) continue;
        const found =
          first === 0
            ? differenceOf(second, name)
            : comparePairs(scoredPairs(pairing, pairedMetricOf(pairing, name)), comparisons);
        const share = Math.min(shares[first]!, shares[second]!);
        const rows = Math.max(...[first, second].map((i) => (countsOf(i, name).scored * share) / shares[i]!));
        matches.get(name)!.push({ first, second, outcome: outcomeOf(found, rows, comparisons) });
      }
    }
  }

  return new Map(
    metrics.entries().map(([name, { better }]) => {
      const runs = [...tables.keys()].filter((index) => takesPart(index, name));
      const whole = runs.filter(
        (index) => differenceOf(index, name)?.verdict !== "incomplete" && !lostMost(tables[index]!, name),
      );
      const ranks = ranksOf(whole, matches.get(name)!, (index) => countsOf(index, name).scored);
      const gain = (index: number): number =>
        (better === "higher" ? 1 : -1) * (differenceOf(index, name)?.difference ?? 0);
      const places = runs.map((index): Place => {
        const place = { index, run: tables[index]!.result.summary.run.id, rank: ranks.get(index) ?? null };
        if (place.rank !== null) return place;
        if (!whole.includes(index)) return { ...place, unranked: "rows lost" };
        return { ...place, unranked: whole.length < 2 ? "not compared" : "too few pairs" };
      });
      const order = ({ rank }: Place): number => rank ?? tables.length + 1;
      return [name, places.sort((a, b) => order(a) - order(b) || gain(b.index) - gain(a.index))];
    }),
  );
}

/** `rows` is the number that the larger of the two runs scored, within the smaller sample. */
function outcomeOf(
  found: Pick<MetricDifference, "verdict" | "pairs" | "cases"> | null | undefined,
  rows: number,
  comparisons: number,
): Match["outcome"] {
  if (!found) return "unknown";
  const { verdict, pairs, cases } = found;
  if (verdict === "better" || verdict === "worse") return verdict;
  const isTie = pairs >= MIN_COVERAGE * rows && (verdict === "same" || canShowDifference(cases, comparisons));
  return isTie ? "tie" : "unknown";
}

function lostMost({ result: { summary } }: ScoreTable, name: string): boolean {
  const { scored, failed } = summary.statistics[name]!;
  return summary.run.error !== undefined || scored < MIN_COVERAGE * (scored + failed);
}

/** Ranks the runs that can all be set against each other. Those with most unknown matches drop out, smallest first. */
function ranksOf(runs: number[], all: Match[], rowsOf: (index: number) => number): Map<number, number> {
  if (runs.length < 2) return new Map();
  const matches = all.filter(({ first, second }) => runs.includes(first) && runs.includes(second));
  const unknownOf = (index: number): number =>
    matches.filter(({ first, second, outcome }) => outcome === "unknown" && [first, second].includes(index))
      .length;
  const most = Math.max(...runs.map(unknownOf));
  if (most > 0) {
    const doubtful = runs.filter((index) => unknownOf(index) === most);
    const fewestRows = Math.min(...doubtful.map(rowsOf));
    const rest = runs.filter((index) => !doubtful.includes(index) || rowsOf(index) > fewestRows);
    return ranksOf(rest, matches, rowsOf);
  }
  const losers = matches.flatMap(({ first, second, outcome }) =>
    outcome === "better" ? first : outcome === "worse" ? second : [],
  );
  return new Map(runs.map((index) => [index, 1 + losers.filter((loser) => loser === index).length]));
}
