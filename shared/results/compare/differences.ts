/** Computes how a candidate differs from the baseline on each metric, and finds the rows that changed most. */
import type { Row } from "../../dataset/rows/row.ts";
import type { Spec } from "../../spec/spec.ts";
import { comparePairs } from "../../stats/paired.ts";
import { TopK } from "../../stats/top-k.ts";
import { forEachRow } from "../rows.ts";
import type { PairedMetric } from "./align.ts";
import { mirrored, pairedFigures, scoredPairs } from "./case-scores.ts";
import { cellText } from "../../dataset/rows/cell-text.ts";
import { promptColumn } from "../../scoring/case-key.ts";
import type { ChangedRow, ChangedSide, MetricDifference } from "./comparison.ts";
import type { CorpusCounts } from "./corpus.ts";
import { failedPairs, verdictWithLost } from "./lost-rows.ts";
import { type Both, both, type Pairing } from "./pairing.ts";

/** Leaves out the metrics for which no pair has two scores. */
export async function differencesOf(
  pairing: Pairing,
  pairedMetrics: PairedMetric[],
  corpus: CorpusCounts,
  comparisons: number,
): Promise<Map<string, MetricDifference>> {
  const measured = pairedMetrics.flatMap((metric) => {
    const changes = new Changes();
    const pairs = scoredPairs(pairing, metric, (at, gain, times) => changes.add(at, gain, times));
    const found = comparePairs(pairs, comparisons);
    if (!found) return [];
    const [worse, better] = both(["worse", "better"] as const, (way) => changes.rows(pairing, metric, way));
    const outcome = verdictWithLost(pairing, metric, found.verdict, comparisons);
    const figures = { ...pairedFigures(found), cases: found.cases, ...outcome, ...changes.counts };
    if (outcome.verdict === "incomplete") figures.rows_to_settle = null;
    return { metric, figures, worse: [...failedPairs(pairing, metric, SHOWN), ...worse], better };
  });

  const shown = measured.flatMap(({ worse, better }) => [...worse, ...better]);
  const rows = await readAgain(pairing, shown, corpus);
  const { spec } = pairing.tables[0].result.summary.run;
  return new Map(
    measured.map(({ metric, figures, worse, better }) => {
      const describe = (pair: Both<number>): ChangedRow =>
        describeChange(
          both(pair, (index, side) => rows[side].get(index)!),
          spec,
          metric,
        );
      const [baseline, candidate] = both(metric.scores, (column) =>
        column.reduce((failed, score) => failed + Number(Number.isNaN(score)), 0),
      );
      const whole = corpus.compare(metric.name, comparisons);
      const { verdict } = figures;
      const difference = {
        ...figures,
        failed: { baseline, candidate },
        corpus: whole && verdict === "incomplete" ? { ...whole, verdict, rows_to_settle: null } : whole,
        changed: { worse: worse.map(describe), better: better.map(describe) },
      };
      return [metric.name, difference];
    }),
  );
}

/** One more pass over each table, which parses only the rows that are shown or counted. */
async function readAgain(
  { tables }: Pairing,
  shown: Both<number>[],
  corpus: CorpusCounts,
): Promise<Both<Map<number, Row>>> {
  const kept = both(tables, () => new Map<number, Row>());
  for (const side of [0, 1] as const) {
    const indexes = new Set(shown.map((pair) => pair[side]));
    const visit = (row: Row): void => {
      if (indexes.has(row.index)) kept[side].set(row.index, row);
      if (corpus.wants(side, row.index)) corpus.add(side, row);
    };
    await forEachRow(tables[side].result, visit, (index) => indexes.has(index) || corpus.wants(side, index));
  }
  return kept;
}

const SHOWN = 10;
const MAX_TEXT = 2000;

/** Counts the pairs by which run is better, and keeps the cases that changed most. */
class Changes {
  readonly counts = { wins: 0, ties: 0, losses: 0 };
  readonly #tops = { worse: new TopK(SHOWN), better: new TopK(SHOWN) };

  add(at: number, gain: number, times: number): void {
    this.counts[gain > 0 ? "wins" : gain < 0 ? "losses" : "ties"] += times;
    if (gain !== 0) this.#tops[gain > 0 ? "better" : "worse"].offer(-Math.abs(gain), at, 1);
  }

  /** The pairs of rows to show. From a case with repeats, it picks the two that differ most in this direction. */
  rows(pairing: Pairing, { scale, scores }: PairedMetric, way: "worse" | "better"): Both<number>[] {
    const cases = this.#tops[way].finish().map(({ offset }) => offset);
    const isShown = new Uint8Array(pairing.cases);
    for (const at of cases) isShown[at] = 1;
    const picks = both(scores, (column, side) => {
      const wantsBest = (side === 1) === (way === "better");
      const sign = wantsBest === (scale.better === "higher") ? 1 : -1;
      const merit = (row: number): number => sign * mirrored(column[row]!, scale);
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

function describeChange(rows: Both<Row>, baselineSpec: Spec, { name, scores }: PairedMetric): ChangedRow {
  const text = (row: Row, column: string): string | null =>
    row.has(column) ? cellText(row, column).slice(0, MAX_TEXT).toWellFormed() : null;
  const [baseline, candidate] = both(rows, (row, side): ChangedSide => ({
    score: Number.isNaN(scores[side][row.index]) ? null : scores[side][row.index]!,
    response: text(row, "response"),
    explanation: text(row, `${name}/explanation`) ?? text(row, `${name}/reason`),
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
