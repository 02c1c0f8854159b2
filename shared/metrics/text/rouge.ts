/** The ROUGE metrics, which follow Google's rouge-score. */
import { z } from "zod";
import { type ComputedMetric, defineMetric, type MetricDefinition } from "../metric.ts";
import { f1, ngramCount } from "./overlap/ngrams.ts";
import { unionLcsLength } from "./overlap/union-lcs.ts";
import { oneSentencePerLine, rougeRules } from "./tokens/rouge-rules.ts";
import { Stemmer } from "./tokens/stemmer.ts";
import { sharedTokenizer, type Tokenizer } from "./tokens/tokenizer.ts";

interface Variant {
  name: string;
  /** Its name in Vertex AI and rouge-score. */
  type: string;
  description: string;
  score(tokenizer: Tokenizer, reference: number): number;
}

function rougeN(order: number): Variant {
  return {
    name: `rouge_${order}`,
    type: `rouge${order}`,
    description: `F1 of the ${order === 1 ? "words" : `runs of ${order} words`} shared with the reference.`,
    score: ({ tokens, ngrams }, reference) =>
      f1(
        ngrams.matches(order, reference),
        ngramCount(tokens.lengthOf(0), order),
        ngramCount(tokens.lengthOf(reference), order),
      ),
  };
}

const rougeL: Variant = {
  name: "rouge_l",
  type: "rougeL",
  description: "F1 of the longest sequence of words shared, in order, with the reference.",
  score: (tokenizer, reference) =>
    f1(tokenizer.lcsLength(reference), tokenizer.tokens.lengthOf(0), tokenizer.tokens.lengthOf(reference)),
};

const rougeLSum: Variant = {
  name: "rouge_l_sum",
  type: "rougeLsum",
  description: "rouge_l line by line, so that the order of the lines does not matter.",
  score(tokenizer, reference) {
    const { tokens } = tokenizer;
    if (tokens.isOneLine(0) && tokens.isOneLine(reference)) return rougeL.score(tokenizer, reference);
    return f1(unionLcsLength(tokens, reference), tokens.lengthOf(0), tokens.lengthOf(reference));
  },
};

const variants = [...[1, 2, 3, 4, 5, 6, 7, 8, 9].map(rougeN), rougeL, rougeLSum];

const options = z.strictObject({
  tokenizer: z
    .enum(["unicode", "ascii"])
    .default("unicode")
    .describe("unicode suits every script; ascii is rouge-score's, which keeps only a-z and 0-9."),
  use_stemmer: z.boolean().default(false).describe("Match English words by their Porter stems."),
  split_summaries: z.boolean().default(false).describe("Make rouge_l_sum go by sentences instead of lines."),
});
type Options = z.output<typeof options>;

export const rougeMetrics: MetricDefinition[] = [
  ...variants.map((variant) =>
    defineMetric({
      name: variant.name,
      description: variant.description,
      options,
      create: (chosen) => createRouge(variant, chosen),
    }),
  ),
  defineMetric({
    name: "rouge",
    description: "The ROUGE that rouge_type names; by default rouge_l_sum.",
    options: options.extend({ rouge_type: z.enum(variants.map(({ type }) => type)).default(rougeLSum.type) }),
    create: (chosen) =>
      createRouge(
        variants.find(({ type }) => type === chosen.rouge_type)!,
        chosen,
      ),
  }),
];

function createRouge(variant: Variant, chosen: Options): ComputedMetric {
  const splits = variant === rougeLSum && chosen.split_summaries;
  const tokenizer = tokenizerFor({ ...chosen, split_summaries: splits });
  return {
    kind: "computed",
    inputs: ["response", "reference"],
    range: [0, 1],
    signature: {
      metric: variant.name,
      tokenizer: chosen.tokenizer,
      use_stemmer: chosen.use_stemmer,
      ...(variant === rougeLSum && { split_summaries: splits }),
    },
    score(row) {
      const { tokens } = tokenizer.read(row);
      let best = 0;
      for (let reference = 1; reference < tokens.texts; reference++) {
        best = Math.max(best, variant.score(tokenizer, reference));
      }
      return best;
    },
  };
}

let stemmer: Stemmer | undefined;

function tokenizerFor({ tokenizer, use_stemmer, split_summaries }: Options): Tokenizer {
  const { prepare, classify } = rougeRules[tokenizer];
  return sharedTokenizer(`rouge ${tokenizer} ${use_stemmer} ${split_summaries}`, {
    prepare: split_summaries ? (text) => oneSentencePerLine(prepare(text)) : prepare,
    classify,
    merge: use_stemmer ? (tokens, words) => (stemmer ??= new Stemmer()).merge(tokens, words) : undefined,
  });
}
