import type { Row } from "../../dataset/rows/row.ts";
import type { Spec } from "../../spec/spec.ts";
import { TopK } from "../../stats/top-k.ts";
import type { Contest } from "./align.ts";
import { folded } from "./case-scores.ts";
import { cellText, promptColumn } from "./cell-text.ts";
import type { ChangedRow, ChangedSide } from "./comparison.ts";
import { type Both, both, type Pairing } from "./pairing.ts";

const SHOWN = 10;
const MAX_TEXT = 2000;

/** Counts the pairs by which run is better, and keeps the cases that changed most. */
export class Changes {
  readonly counts = { wins: 0, ties: 0, losses: 0 };
  readonly #tops = { worse: new TopK(SHOWN), better: new TopK(SHOWN) };

  add(at: number, gain: number, times: number): void {
    this.counts[gain > 0 ? "wins" : gain < 0 ? "losses" : "ties"] += times;
    if (gain !== 0) this.#tops[gain > 0 ? "better" : "worse"].offer(-Math.abs(gain), at, 1);
  }

  /** The rows to show. Of repeats, those that lie furthest apart in the direction of the change. */
  rows(pairing: Pairing, { scale, scores }: Contest, way: "worse" | "better"): Both<number>[] {
    const cases = this.#tops[way].finish().map(({ offset }) => offset);
    const isShown = new Uint8Array(pairing.cases);
    for (const at of cases) isShown[at] = 1;
    const picks = both(scores, (column, side) => {
      const wantsBest = (side === 1) === (way === "better");
      const sign = wantsBest === (scale.better === "higher") ? 1 : -1;
      const merit = (row: number): number => sign * folded(column[row]!, scale);
      const picked = new Map<number, number>();
      pairing.caseOf[side].forEach((at, row) => {
        if (!isShown[at] || !Number.isFinite(column[row])) return;
        if (!picked.has(at) || merit(row) > merit(picked.get(at)!)) picked.set(at, row);
      });
      return picked;
    });
    return cases.map((at) => both(picks, (picked) => picked.get(at)!));
  }
}

export function describeChange(rows: Both<Row>, baselineSpec: Spec, { name, scores }: Contest): ChangedRow {
  const text = (row: Row, column: string): string | null =>
    row.has(column) ? cellText(row, column).slice(0, MAX_TEXT).toWellFormed() : null;
  const [baseline, candidate] = both(rows, (row, side): ChangedSide => ({
    score: scores[side][row.index]!,
    response: text(row, "response"),
    explanation: text(row, `${name}/explanation`),
  }));
  const [row] = rows;
  return {
    id: text(row, "id"),
    input: text(row, promptColumn(row, baselineSpec)) ?? text(row, "source") ?? text(row, "prompt"),
    reference: text(row, "reference"),
    baseline,
    candidate,
  };
}
