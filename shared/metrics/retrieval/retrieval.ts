/** The retrieval metrics, as `trec_eval` defines them. */
import { z } from "zod";
import { RowFailure } from "../../util/errors.ts";
import { defineMetric, type MetricDefinition, type MetricResult } from "../metric.ts";
import { type Ranking, RANKING_COLUMNS, rankingOf } from "./ranking.ts";

const options = z.strictObject({
  k: z.int().min(1).optional().describe("Look only at the first k ids. Left out, at all of them."),
  min_grade: z
    .number()
    .positive()
    .default(1)
    .describe("The lowest grade that is relevant. It does not affect ndcg, whose gain is the grade itself."),
});

type Options = z.output<typeof options>;

/** A ranking in which each id is either relevant or not. */
interface Relevant {
  /** The ranks of the relevant ids among the first k. There is at least one. */
  ranks: number[];
  /** The number of relevant ids, retrieved or not. */
  total: number;
  /** k, even if fewer ids were retrieved. Without k, their number. */
  depth: number;
}

function retrievalMetric(
  name: string,
  description: string,
  measure: (ranking: Ranking, options: Options) => number,
  signatureOf = (given: Options): Partial<Options> => given,
): MetricDefinition {
  return defineMetric({
    name,
    description,
    options,
    create: (given) => ({
      kind: "computed",
      inputs: RANKING_COLUMNS,
      range: [0, 1],
      signature: signatureOf(given),
      score(row): MetricResult {
        const ranking = rankingOf(row);
        return ranking ? measure(ranking, given) : { status: "not_applicable", reason: "relevance is empty" };
      },
    }),
  });
}

function binaryMetric(
  name: string,
  description: string,
  measure: (found: Relevant) => number,
): MetricDefinition {
  return retrievalMetric(name, description, ({ hits, ideal, retrieved, isGraded }, { k, min_grade }) => {
    if (!isGraded && min_grade > 1)
      throw new RowFailure("wrong_type", `min_grade is ${min_grade}, but relevance is a list without grades`);
    const depth = k ?? retrieved;
    const ranks: number[] = [];
    for (const { rank, grade } of hits) if (rank <= depth && grade >= min_grade) ranks.push(rank);
    if (ranks.length === 0) return 0;
    return measure({ ranks, total: ideal.findLastIndex((grade) => grade >= min_grade) + 1, depth });
  });
}

function ndcg({ hits, ideal }: Ranking, { k = Infinity }: Options): number {
  let gain = 0;
  for (const { rank, grade } of hits) if (rank <= k) gain += grade / Math.log2(rank + 1);
  let best = 0;
  for (let i = 0; i < ideal.length && i < k; i++) best += ideal[i]! / Math.log2(i + 2);
  return gain && Math.min(1, gain / best);
}

export const retrievalMetrics: MetricDefinition[] = [
  retrievalMetric(
    "ndcg",
    "Normalized discounted cumulative gain: how near the retrieved ids are to the best order.",
    ndcg,
    ({ k }) => ({ k }),
  ),
  binaryMetric(
    "retrieval_precision",
    "The share of the retrieved ids that are relevant.",
    ({ ranks, depth }) => ranks.length / depth,
  ),
  binaryMetric(
    "retrieval_recall",
    "The share of the relevant ids that were retrieved.",
    ({ ranks, total }) => ranks.length / total,
  ),
  binaryMetric(
    "mrr",
    "1 over the rank of the first relevant id. Its mean is MRR.",
    ({ ranks }) => 1 / ranks[0]!,
  ),
  binaryMetric(
    "average_precision",
    "The precision at each relevant id, averaged over all relevant ids. Its mean is MAP.",
    ({ ranks, total }) => ranks.reduce((sum, rank, i) => sum + (i + 1) / rank, 0) / total,
  ),
];
