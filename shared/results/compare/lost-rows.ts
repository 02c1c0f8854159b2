/** Accounts for lost rows: those that the baseline scored, and the candidate failed or lacks. */
import { comparePairs, newPairs, type Pairs } from "../../stats/paired.ts";
import { worstScore } from "../../stats/scale.ts";
import type { PairedMetric } from "./align.ts";
import { addCase, mirrored, scoresByCase } from "./case-scores.ts";
import type { MetricDifference, PairedFigures } from "./comparison.ts";
import { type Both, both, type Pairing } from "./pairing.ts";
import { unsampledCases } from "./unsampled.ts";

/** The least share of a run's rows from which a comparison may conclude. */
export const MIN_COVERAGE = 0.5;

/** The pairs with each lost row at the score `worst`. A row that the candidate lacks is lost only if `withMissing`. */
export function pairsAtWorst(
  pairing: Pairing,
  metric: PairedMetric,
  worst: number,
  withMissing: boolean,
): { pairs: Pairs; lost: number } {
  const { scale, scores } = metric;
  const [before, after] = both([0, 1] as const, (side) => scoresByCase(pairing, side, metric));
  const failed = new Int32Array(pairing.cases);
  scores[1].forEach((score, row) => Number.isNaN(score) && failed[pairing.caseOf[1][row]!]!++);
  const pairs = newPairs(scale);
  const unsampled = unsampledCases(pairing);
  let lost = 0;
  for (let at = 0; at < pairing.cases; at++) {
    if (unsampled[at]) continue;
    const missing = withMissing ? Math.max(0, pairing.sizes[0][at]! - pairing.sizes[1][at]!) : 0;
    const lostHere = failed[at]! + missing;
    const rows = after.scored[at]! + lostHere;
    const times = Math.min(before.scored[at]!, rows);
    if (times === 0) continue;
    lost += lostHere;
    const candidate = (after.sums[at]! + lostHere * mirrored(worst, scale)) / rows;
    addCase(pairs, pairing.groupOf?.[at], before.sums[at]! / before.scored[at]!, candidate, times);
  }
  return { pairs, lost };
}

/**
 * The verdict, given the one on the scored pairs. It is `incomplete` if the lost rows are most of all, or could take
 * away a gain or hide a fall. A finished run with fewer rows is a sample, and has not lost the others.
 */
export function verdictWithLost(
  pairing: Pairing,
  metric: PairedMetric,
  onPairs: PairedFigures["verdict"],
  comparisons: number,
): Pick<MetricDifference, "verdict" | "lost"> {
  const hasStopped = pairing.tables[1].result.summary.run.error !== undefined;
  if (!hasStopped && !metric.scores[1].includes(NaN)) return { verdict: onPairs, lost: 0 };
  const worst = worstScore(metric.scale) ?? worstSeen(metric);
  const { pairs, lost } = pairsAtWorst(pairing, metric, worst, hasStopped);
  if (lost === 0 || onPairs === "worse") return { verdict: onPairs, lost };
  const atWorst = comparePairs(pairs, comparisons)!;
  const isOpen =
    lost > (1 - MIN_COVERAGE) * atWorst.pairs ||
    atWorst.verdict === "worse" ||
    (onPairs === "better" && atWorst.verdict !== "better");
  return { verdict: isOpen ? "incomplete" : onPairs === "same" ? "inconclusive" : onPairs, lost };
}

function worstSeen({ scale, scores }: PairedMetric): number {
  let [low, high] = [Infinity, -Infinity];
  for (const column of scores) {
    for (const score of column) {
      if (!Number.isFinite(score)) continue;
      low = Math.min(low, score);
      high = Math.max(high, score);
    }
  }
  return worstScore({ ...scale, range: [low, high] })!;
}

export const NO_ROW = -1;

/**
 * The lost rows, each with a scored row of its case in the baseline: first those that the candidate failed, and then,
 * with `NO_ROW` for the candidate, those that it never reached.
 */
export function* lostPairs(pairing: Pairing, { scores }: PairedMetric): Generator<Both<number>> {
  const { caseOf, cases, sizes, tables } = pairing;
  const hasStopped = tables[1].result.summary.run.error !== undefined;
  if (!hasStopped && !scores[1].includes(NaN)) return;
  const scoredRow = new Int32Array(cases).fill(NO_ROW);
  caseOf[0].forEach((at, row) => Number.isFinite(scores[0][row]) && (scoredRow[at] = row));
  for (const [row, at] of caseOf[1].entries()) {
    if (Number.isNaN(scores[1][row]) && scoredRow[at] !== NO_ROW) yield [scoredRow[at]!, row];
  }
  if (!hasStopped) return;
  const unsampled = unsampledCases(pairing);
  for (const [at, row] of scoredRow.entries()) {
    if (row === NO_ROW || unsampled[at]) continue;
    for (let missing = sizes[0][at]! - sizes[1][at]!; missing > 0; missing--) yield [row, NO_ROW];
  }
}
