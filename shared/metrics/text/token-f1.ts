/** The `token_f1` metric, which follows SQuAD's evaluation. */
import { z } from "zod";
import { defineMetric } from "../metric.ts";
import { f1 } from "./overlap/ngrams.ts";
import { composed, isSpace, isUnspaced } from "./tokens/characters.ts";
import { Kind } from "./tokens/scanner.ts";
import { sharedTokenizer, type TokenRules } from "./tokens/tokenizer.ts";

/** SQuAD deletes ASCII punctuation and symbols. This also deletes the punctuation of other scripts. */
const PUNCTUATION = /[\p{P}$+<=>^`|~]/gu;
const ARTICLES = /\b(?:an?|the)\b(?<![\p{L}\p{M}\p{N}](?:an?|the))(?![\p{L}\p{M}\p{N}])/gu;

function withoutPunctuation(text: string): string {
  return composed(text.toLowerCase()).replace(PUNCTUATION, "");
}

const rules: TokenRules = {
  prepare: (text) => withoutPunctuation(text).replace(ARTICLES, " "),
  classify(character) {
    if (isSpace(character.charCodeAt(0))) return Kind.separator;
    return isUnspaced(character) ? Kind.single : Kind.letter;
  },
};

/** The text to compare for an answer that has no tokens, such as the choice `A` or the sign `+`. */
function fallbackText(text: string): string {
  return withoutPunctuation(text).trim() || text.trim();
}

export const tokenF1 = defineMetric({
  name: "token_f1",
  description:
    "F1 of the words shared with the reference, apart from case, punctuation and articles, as in SQuAD.",
  options: z.strictObject({}),
  create() {
    const tokenizer = sharedTokenizer("token_f1", rules);
    return {
      kind: "computed",
      inputs: ["response", "reference"],
      range: [0, 1],
      signature: {},
      score(row) {
        const { tokens, ngrams } = tokenizer.read(row);
        if (tokens.lengthOf(0) === 0) {
          const references = row.texts("reference").map(fallbackText);
          return Number(references.includes(fallbackText(row.text("response"))));
        }
        let best = 0;
        for (let reference = 1; reference < tokens.texts; reference++) {
          best = Math.max(
            best,
            f1(ngrams.matches(1, reference), tokens.lengthOf(0), tokens.lengthOf(reference)),
          );
        }
        return best;
      },
    };
  },
});
