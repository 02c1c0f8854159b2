/** Computes how a candidate differs from the baseline on each metric, and finds the rows that changed most. */
import type { Row } from "../../dataset/rows/row.ts";
import { comparePairs } from "../../stats/paired.ts";
import { TopK } from "../../stats/top-k.ts";
import { forEachRow } from "../rows.ts";
import type { PairedMetric } from "./align.ts";
import { pairedFigures, scoredPairs } from "./case-scores.ts";
import { describeChange, rowsToShow } from "./changed-pairs.ts";
import type { ChangedRow, MetricDifference } from "./comparison.ts";
import type { CorpusCounts } from "./corpus.ts";
import { lostPairs, verdictWithLost } from "./lost-rows.ts";
import { type Both, both, type Pairing } from "./pairing.ts";
import { differencesBySlice } from "./slices.ts";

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
    const [worse, better] = changes.rows(pairing, metric);
    const outcome = verdictWithLost(pairing, metric, found.verdict, comparisons);
    const figures = { ...pairedFigures(found), cases: found.cases, ...outcome, ...changes.counts };
    if (outcome.verdict === "incomplete") figures.rows_to_settle = null;
    return { metric, figures, worse: [...lostPairs(pairing, metric).take(SHOWN), ...worse], better };
  });

  const shown = measured.flatMap(({ worse, better }) => [...worse, ...better]);
  const rows = await readAgain(pairing, shown, corpus);
  const { spec } = pairing.tables[0].result.summary.run;
  return new Map(
    measured.map(({ metric, figures, worse, better }) => {
      const describe = (pair: Both<number>): ChangedRow =>
        describeChange([rows[0].get(pair[0])!, rows[1].get(pair[1])], spec, metric, MAX_TEXT);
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
        slices: differencesBySlice(pairing, metric, comparisons),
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

  /** The pairs of rows to show, largest change first. */
  rows(pairing: Pairing, metric: PairedMetric): Both<Both<number>[]> {
    const [worse, better] = both(["worse", "better"] as const, (way) => this.#tops[way].finish());
    const gains = new Float64Array(pairing.cases);
    for (const { offset } of better) gains[offset] = 1;
    const picks = rowsToShow(pairing, metric, gains);
    return both([worse, better], (tops) =>
      tops.map(({ offset }) => both(picks, (picked) => picked[offset]!)),
    );
  }
}
