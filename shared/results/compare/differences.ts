import type { Row } from "../../dataset/rows/row.ts";
import { comparePairs } from "../../stats/paired.ts";
import { forEachRow } from "../rows.ts";
import type { Contest } from "./align.ts";
import { pairedFigures, scoredPairs } from "./case-scores.ts";
import { Changes, describeChange } from "./changed-rows.ts";
import type { ChangedRow, MetricDifference } from "./comparison.ts";
import type { CorpusCounts } from "./corpus.ts";
import { type Both, both, type Pairing } from "./pairing.ts";

/** How a candidate differs from the baseline, for each metric in which they have a scored pair. */
export async function differencesOf(
  pairing: Pairing,
  contests: Contest[],
  corpus: CorpusCounts,
  comparisons: number,
): Promise<Map<string, MetricDifference>> {
  const measured = contests.flatMap((contest) => {
    const changes = new Changes();
    const pairs = scoredPairs(pairing, contest, (at, gain, times) => changes.add(at, gain, times));
    const found = comparePairs(pairs, comparisons);
    if (!found) return [];
    const [worse, better] = both(["worse", "better"] as const, (way) => changes.rows(pairing, contest, way));
    return { contest, figures: { ...pairedFigures(found), ...changes.counts }, worse, better };
  });

  const shown = measured.flatMap(({ worse, better }) => [...worse, ...better]);
  const rows = await readAgain(pairing, shown, corpus);
  const { spec } = pairing.tables[0].result.summary.run;
  return new Map(
    measured.map(({ contest, figures, worse, better }) => {
      const describe = (pair: Both<number>): ChangedRow =>
        describeChange(
          both(pair, (index, side) => rows[side].get(index)!),
          spec,
          contest,
        );
      const [baseline, candidate] = both(contest.scores, (column) =>
        column.reduce((failed, score) => failed + Number(Number.isNaN(score)), 0),
      );
      const difference = {
        ...figures,
        failed: { baseline, candidate },
        corpus: corpus.compare(contest.name, comparisons),
        changed: { worse: worse.map(describe), better: better.map(describe) },
      };
      return [contest.name, difference];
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
