/** Checks the retrieval metrics against pytrec_eval's scores for two runs of the TREC 2019 Deep Learning track. */
import { claim, readJsonl, resultOf } from "./outside.ts";

type Expected = { id: string } & Record<`level_${number}`, Record<string, number>>;

const TOLERANCE = 1e-6;
const MEASURES = [
  { measure: "ndcg", metric: "ndcg" },
  { measure: "map", metric: "average_precision" },
  { measure: "recip_rank", metric: "mrr" },
  ...[1, 5, 10, 20, 100, 1000].flatMap((k) => [
    { measure: `ndcg_cut_${k}`, metric: "ndcg", k },
    { measure: `map_cut_${k}`, metric: "average_precision", k },
    { measure: `P_${k}`, metric: "retrieval_precision", k },
    { measure: `recall_${k}`, metric: "retrieval_recall", k },
  ]),
];

for (const run of ["retrieval-dl19", "retrieval-dl19-b"]) {
  const expected = readJsonl<Expected>(`data/expected/${run}.jsonl`);
  for (const min_grade of [1, 2]) {
    const metrics = MEASURES.map(({ measure, ...entry }) => ({ ...entry, name: measure, min_grade }));
    const table = resultOf(`data/${run}.jsonl`, { metrics }).metrics_table;
    const errors = expected.flatMap((row, i) =>
      MEASURES.map(({ measure }) => {
        const score = table[i]?.id === row.id ? table[i][`${measure}/score`] : null;
        return Math.abs((score ?? NaN) - row[`level_${min_grade}`]![measure]!);
      }),
    );
    const largest = Math.max(...errors);
    claim(
      largest <= TOLERANCE,
      `${run}, min_grade ${min_grade}: ${errors.length} scores differ by at most ${largest.toExponential(1)}`,
    );
  }
}
