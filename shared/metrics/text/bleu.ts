/** The `bleu` metric, which follows sacreBLEU. */
import { z } from "zod";
import { defineMetric } from "../metric.ts";
import { ngramCount } from "./overlap/ngrams.ts";
import { bleuRules } from "./tokens/bleu-rules.ts";
import { sharedTokenizer, type Tokenizer } from "./tokens/tokenizer.ts";
import type { Tokens } from "./tokens/tokens.ts";

const ORDERS = 4;

export const bleu = defineMetric({
  name: "bleu",
  description: "Word n-gram precision against the references, per row and for the corpus, as in sacreBLEU.",
  options: z.strictObject({
    tokenizer: z
      .enum(["unicode", "13a", "intl", "zh", "char", "none"])
      .default("unicode")
      .describe("unicode suits every script; the others are sacreBLEU's."),
    use_effective_order: z
      .boolean()
      .default(true)
      .describe("Judge a response of under four tokens by the n-grams it has, rather than score it 0."),
  }),
  create(options) {
    const tokenizer = sharedTokenizer(`bleu ${options.tokenizer}`, bleuRules[options.tokenizer]);
    return {
      kind: "computed",
      inputs: ["response", "reference"],
      range: [0, 1],
      signature: options,
      score(row) {
        const counts = countsOf(tokenizer.read(row));
        return { status: "scored", score: bleuOf(counts, options.use_effective_order), counts };
      },
      corpus: (counts) => bleuOf(counts, false),
    };
  },
});

/** The reference's length; then, for each order, the response's n-grams and how many of them match. */
function countsOf({ tokens, ngrams }: Tokenizer): number[] {
  const counts = [closestLength(tokens), 0, 0, 0, 0, 0, 0, 0, 0];
  for (let order = 1; order <= ORDERS; order++) {
    counts[2 * order - 1] = ngramCount(tokens.lengthOf(0), order);
    counts[2 * order] = ngrams.pooledMatches(order);
  }
  return counts;
}

/** The reference length nearest to the response's; of two as near, the shorter. */
function closestLength(tokens: Tokens): number {
  const target = tokens.lengthOf(0);
  let closest = tokens.lengthOf(1);
  for (let reference = 2; reference < tokens.texts; reference++) {
    const length = tokens.lengthOf(reference);
    const gain = Math.abs(closest - target) - Math.abs(length - target);
    if (gain > 0 || (gain === 0 && length < closest)) closest = length;
  }
  return closest;
}

function bleuOf(counts: readonly number[], useEffectiveOrder: boolean): number {
  const referenceLength = counts[0] ?? 0;
  const length = counts[1] ?? 0;
  if (!counts[2]) return 0;

  let product = 1;
  let smoothing = 1;
  let orders = 0;
  while (orders < ORDERS && counts[2 * orders + 1]! > 0) {
    orders++;
    // The first order without a match counts as half a match, the second as a quarter, and so on.
    product *= (counts[2 * orders] || (smoothing /= 2)) / counts[2 * orders - 1]!;
  }
  if (orders < ORDERS && !useEffectiveOrder) return 0;
  return Math.exp(Math.log(product) / orders + Math.min(0, 1 - referenceLength / length));
}
