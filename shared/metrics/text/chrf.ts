/** The `chrf` metric, which follows sacreBLEU. */
import { z } from "zod";
import { defineMetric } from "../metric.ts";
import { ngramCount } from "./overlap/ngrams.ts";
import { bleuRules } from "./tokens/bleu-rules.ts";
import { sharedTokenizer, type Tokenizer } from "./tokens/tokenizer.ts";

const ORDERS = 6;
/** Recall weighs this many times as much as precision. */
const BETA = 2;

export const chrf = defineMetric({
  name: "chrf",
  description: "Character n-gram F-score (chrF2), per row and for the corpus, as in sacreBLEU.",
  options: z.strictObject({}),
  create() {
    const tokenizer = sharedTokenizer("bleu char", bleuRules.char);
    return {
      kind: "computed",
      inputs: ["response", "reference"],
      range: [0, 1],
      signature: { orders: ORDERS, beta: BETA },
      score(row) {
        const { tokens } = tokenizer.read(row);
        let counts = countsOf(tokenizer, 1);
        for (let reference = 2; reference < tokens.texts; reference++) {
          const other = countsOf(tokenizer, reference);
          if (percentOf(other) > percentOf(counts)) counts = other;
        }
        return { status: "scored", score: percentOf(counts) / 100, counts };
      },
      corpus: (counts) => percentOf(counts) / 100,
    };
  },
});

/** For each order: the n-grams of the response, those of the reference, and the matches. */
function countsOf({ tokens, ngrams }: Tokenizer, reference: number): number[] {
  const counts: number[] = [];
  for (let order = 1; order <= ORDERS; order++) {
    const inReference = ngramCount(tokens.lengthOf(reference), order);
    // sacreBLEU does not hold an order against the response if the reference is too short to have it.
    const inResponse = inReference === 0 ? 0 : ngramCount(tokens.lengthOf(0), order);
    counts.push(inResponse, inReference, ngrams.matches(order, reference));
  }
  return counts;
}

/** chrF in percent, in sacreBLEU's order of operations, so that a near tie picks the same reference as it does. */
function percentOf(counts: readonly number[]): number {
  let precision = 0;
  let recall = 0;
  let orders = 0;
  for (let at = 0; at < counts.length; at += 3) {
    if (counts[at] === 0) continue;
    precision += counts[at + 2]! / counts[at]!;
    recall += counts[at + 2]! / counts[at + 1]!;
    orders++;
  }
  if (precision === 0) return 0;
  precision /= orders;
  recall /= orders;
  return 100 * (((1 + BETA ** 2) * precision * recall) / (BETA ** 2 * precision + recall));
}
