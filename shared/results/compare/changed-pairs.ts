/** Lists the pairs of rows behind a metric's counts of better, level, worse and lost, and describes each. */
import { cellText } from "../../dataset/rows/cell-text.ts";
import type { Row } from "../../dataset/rows/row.ts";
import { promptColumn } from "../../scoring/case-key.ts";
import type { Spec } from "../../spec/spec.ts";
import type { PairedMetric } from "./align.ts";
import { mirrored, scoredPairs } from "./case-scores.ts";
import type { ChangedRow, ChangedSide } from "./comparison.ts";
import { lostPairs, NO_ROW } from "./lost-rows.ts";
import { type Both, both, type Pairing } from "./pairing.ts";

/** By pair. A case with repeats is one pair, and each lost row is one. */
export interface ChangedPairs {
  rows: Both<Int32Array>;
  /** Positive if the candidate is better, and -Infinity if it lost the row. */
  gains: Float64Array;
}

export function changedPairs(pairing: Pairing, metric: PairedMetric): ChangedPairs {
  const gains = new Float64Array(pairing.cases).fill(NaN);
  scoredPairs(pairing, metric, (at, gain) => (gains[at] = gain));
  const picks = rowsToShow(pairing, metric, gains);
  const cases = Int32Array.from(gains.keys().filter((at) => !Number.isNaN(gains[at])));
  const lost = [...lostPairs(pairing, metric)];
  const joined = (first: number[], rest: (at: number) => number): Float64Array =>
    Float64Array.from(
      { length: first.length + cases.length },
      (_, i) => first[i] ?? rest(cases[i - first.length]!),
    );
  return {
    rows: both(picks, (picked, side) =>
      Int32Array.from(
        joined(
          lost.map((pair) => pair[side]),
          (at) => picked[at]!,
        ),
      ),
    ),
    gains: joined(
      lost.map(() => -Infinity),
      (at) => gains[at]!,
    ),
  };
}

/** For each case, a scored row of each run. From repeats, the two that differ most in the direction of its gain. */
export function rowsToShow(
  pairing: Pairing,
  { scale, scores }: PairedMetric,
  gains: Float64Array,
): Both<Int32Array> {
  return both(scores, (column, side) => {
    const picked = new Int32Array(pairing.cases).fill(NO_ROW);
    pairing.caseOf[side].forEach((at, row) => {
      if (!Number.isFinite(column[row])) return;
      const wantsBest = (side === 1) === gains[at]! > 0;
      const sign = wantsBest === (scale.better === "higher") ? 1 : -1;
      const last = picked[at]!;
      if (last === NO_ROW || sign * (mirrored(column[row]!, scale) - mirrored(column[last]!, scale)) > 0)
        picked[at] = row;
    });
    return picked;
  });
}

/** The candidate's row is undefined if its run stopped before it. */
export function describeChange(
  rows: readonly [Row, Row | undefined],
  baselineSpec: Spec,
  { name, scores }: PairedMetric,
  maxText = Infinity,
): ChangedRow {
  let isCut = false;
  const text = (row: Row, column: string): string | null => {
    if (!row.has(column)) return null;
    const whole = cellText(row, column);
    isCut ||= whole.length > maxText;
    return whole.slice(0, maxText).toWellFormed();
  };
  const [baseline, candidate] = both(rows, (row, side): ChangedSide => {
    if (!row) return { score: null, response: null, explanation: "the run stopped before this row" };
    return {
      score: Number.isNaN(scores[side][row.index]) ? null : scores[side][row.index]!,
      response: text(row, "response"),
      explanation: text(row, `${name}/explanation`) ?? text(row, `${name}/reason`),
    };
  });
  const [row] = rows;
  return {
    id: text(row, "id"),
    input: text(row, promptColumn(row, baselineSpec)) ?? text(row, "source") ?? text(row, "prompt"),
    reference: text(row, "reference"),
    baseline,
    candidate,
    ...(isCut ? { cut_at: maxText } : {}),
  };
}
