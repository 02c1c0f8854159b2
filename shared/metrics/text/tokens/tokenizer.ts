/** Tokenizes a row once, for all the metrics that use the same rules. */
import type { Row } from "../../../dataset/rows/row.ts";
import { remembered } from "../../../util/process-state.ts";
import { lcsLength } from "../overlap/lcs.ts";
import { NgramOverlap } from "../overlap/ngrams.ts";
import { type Kind, Scanner } from "./scanner.ts";
import { Tokens } from "./tokens.ts";
import { Vocabulary } from "./vocabulary.ts";

export interface TokenRules {
  /** Rewrites a text before it is split into tokens. */
  prepare(text: string): string;
  classify: (character: string) => Kind;
  /** Merges token ids afterwards, as stemming does. */
  merge?(tokens: Tokens, vocabulary: Vocabulary): void;
}

/** Caches the latest row, so that the next metric to read it does no work. */
export class Tokenizer {
  readonly tokens = new Tokens();
  readonly ngrams = new NgramOverlap(this.tokens);
  readonly #rules: TokenRules;
  readonly #scanner: Scanner;
  readonly #vocabulary = new Vocabulary();
  #row: Row | undefined;
  #firstLcs: number | undefined;

  constructor(rules: TokenRules) {
    this.#rules = rules;
    this.#scanner = new Scanner(rules.classify);
  }

  /** Makes `tokens` and `ngrams` describe this row until the next call. The row's texts must not change meanwhile. */
  read(row: Row): this {
    if (row === this.#row) return this;
    const response = row.text("response");
    const references = row.texts("reference");

    this.#row = undefined;
    this.#vocabulary.clear();
    this.tokens.texts = 0;
    this.#add(response);
    for (const reference of references) this.#add(reference);
    this.#rules.merge?.(this.tokens, this.#vocabulary);
    this.ngrams.restart();
    this.#firstLcs = undefined;
    this.#row = row;
    return this;
  }

  /** The length of the longest subsequence shared with a reference. It is cached for the first, often the only one. */
  lcsLength(reference: number): number {
    return reference === 1
      ? (this.#firstLcs ??= lcsLength(this.tokens, 1))
      : lcsLength(this.tokens, reference);
  }

  #add(text: string): void {
    this.#scanner.scan(this.#rules.prepare(text), this.#vocabulary, this.tokens);
  }
}

const tokenizers = new Map<string, Tokenizer>();

/** The one tokenizer of this name, made when first asked for. A name must stand for one set of rules. */
export function sharedTokenizer(name: string, rules: TokenRules): Tokenizer {
  return remembered(tokenizers, name, () => new Tokenizer(rules));
}
