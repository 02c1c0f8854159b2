/** Breaks a metric's paired difference down by the values of the `slice_by` columns. */
import { comparePairs, newPairs, type Pairs } from "../../stats/paired.ts";
import { remembered } from "../../util/process-state.ts";
import type { PairedMetric } from "./align.ts";
import { addCase, forEachScoredCase } from "./case-scores.ts";
import type { SliceDifference, SliceDifferences } from "./comparison.ts";
import { lostPairs } from "./lost-rows.ts";
import type { Pairing } from "./pairing.ts";
import type { SliceColumn } from "./score-table.ts";

/** Keeps a comparison small: all its metrics and candidates together list about this many slices. */
const MAX_LISTED = 2000;
const MIN_LISTED = 10;

interface SliceTally extends Pick<SliceDifference, "wins" | "ties" | "losses" | "lost"> {
  pairs: Pairs;
  /** The pairing's groups, numbered anew from 0. */
  groups: Map<number, number>;
}

const netFall = ({ losses, lost, wins }: SliceTally): number => losses + lost - wins;

/** The run whose rows say which slice a pair is in: the baseline, unless only the candidate has slices. */
function slicingSide({ tables }: Pairing): 0 | 1 {
  return tables[0].slices.length > 0 ? 0 : 1;
}

export function differencesBySlice(
  pairing: Pairing,
  metric: PairedMetric,
  comparisons: number,
): SliceDifferences[] | undefined {
  const { slices } = pairing.tables[slicingSide(pairing)];
  if (slices.length === 0) return undefined;
  const most = Math.max(MIN_LISTED, MAX_LISTED / (comparisons * slices.length));
  return slices.map((slice) => {
    const groups = groupsOf(pairing, metric, slice);
    return { column: slice.column, values: groups.length, groups: groups.slice(0, most) };
  });
}

function groupsOf(pairing: Pairing, metric: PairedMetric, { values, codes }: SliceColumn): SliceDifference[] {
  const side = slicingSide(pairing);
  const codeOfCase = new Int32Array(pairing.cases).fill(-1);
  pairing.caseOf[side].forEach((at, row) => (codeOfCase[at] = codes[row]!));
  const tallies = [...values.keys()].map((): SliceTally => {
    return {
      pairs: newPairs(metric.scale),

      groups: new Map(),
      wins: 0,
      ties: 0,
      losses: 0,
      lost: 0,
    };
  });
  forEachScoredCase(pairing, metric, (at, before, after, times) => {
    const tally = tallies[codeOfCase[at]!]!;
    const group = pairing.groupOf && remembered(tally.groups, pairing.groupOf[at]!, () => tally.groups.size);
    const gain = addCase(tally.pairs, group, before, after, times);
    tally[gain > 0 ? "wins" : gain < 0 ? "losses" : "ties"] += times;
  });
  for (const [row] of lostPairs(pairing, metric)) {
    const tally = tallies[codeOfCase[pairing.caseOf[0][row]!]!];
    if (tally) tally.lost++;
  }
  return [...values]
    .map(([value, code]) => ({ value, ...tallies[code]! }))
    .filter(({ pairs, lost }) => pairs.differences.n + lost > 0)
    .sort((a, b) => netFall(b) - netFall(a))
    .map(({ value, pairs, wins, ties, losses, lost }) => {
      const {
        baseline = null,
        candidate = null,
        difference = null,
        ci95 = null,
      } = comparePairs(pairs, 1) ?? {};
      return { value, baseline, candidate, difference, ci95, wins, ties, losses, lost };
    });
}
