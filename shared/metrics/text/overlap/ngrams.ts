/** Counts the n-grams that a response shares with its references. */
import { withRoom, zeroed } from "../buffers.ts";
import { PairTable } from "../pair-table.ts";
import type { Tokens } from "../tokens/tokens.ts";
import { isSentencePair, matchSentencePair, SENTENCE_ORDERS } from "./sentence-pair.ts";

/** The id that replaces consecutive n-grams that cannot match. */
const GAP = 0;

export function ngramCount(tokens: number, order: number): number {
  return Math.max(0, tokens - order + 1);
}

/**
 * Computes one order at a time, on demand. An n-gram is identified by the two shorter ones that overlap in it, and
 * can match only if both of those did, so each order has fewer candidates than the last.
 */
export class NgramOverlap {
  readonly #tokens: Tokens;
  readonly #pairs = new PairTable();
  readonly #sentenceMatches = new Int32Array(SENTENCE_ORDERS);
  #isSentencePair = false;
  #order = 0;
  /** For each order, `texts` numbers: the pooled matches, then the matches of each reference. */
  #matches: Int32Array = new Int32Array(32);
  /** The n-grams of the latest order above 1, laid out as the tokens are. */
  #grams: Int32Array = new Int32Array(1024);
  #bounds: Int32Array = new Int32Array(8);
  /** By n-gram: how often it is in the response, has been seen in this reference, and has matched at best. */
  #available: Int32Array = new Int32Array(1024);
  #seen: Int32Array = new Int32Array(1024);
  #matched: Int32Array = new Int32Array(1024);

  constructor(tokens: Tokens) {
    this.#tokens = tokens;
  }

  /** Starts over, after the tokens have changed. */
  restart(): void {
    this.#order = 0;
    this.#isSentencePair = isSentencePair(this.#tokens);
    if (this.#isSentencePair) matchSentencePair(this.#tokens, this.#sentenceMatches);
  }

  /** Clipped matches with one reference (from 1): each n-gram counts as often as it occurs in both texts. */
  matches(order: number, reference: number): number {
    if (this.#isSentencePair && order <= SENTENCE_ORDERS) return this.#sentenceMatches[order - 1]!;
    while (this.#order < order) this.#advance();
    return this.#matches[(order - 1) * this.#tokens.texts + reference]!;
  }

  /** Clipped matches with all references, as in BLEU: each n-gram is limited by the reference that has it most. */
  pooledMatches(order: number): number {
    return this.matches(order, 0);
  }

  #advance(): void {
    const { ids, bounds, distinct, texts } = this.#tokens;
    if (this.#order === 0) {
      this.#count(ids, bounds, distinct);
    } else {
      this.#grams = withRoom(this.#grams, bounds[texts]!);
      this.#bounds = withRoom(this.#bounds, texts + 1);
      if (this.#order === 1) this.#lengthen(ids, bounds);
      else this.#lengthen(this.#grams, this.#bounds);
      this.#count(this.#grams, this.#bounds, this.#pairs.size);
    }
    this.#order++;
  }

  /** Writes the next order's n-grams. It never writes ahead of its reading, so it can work in place. */
  #lengthen(shorter: Int32Array, bounds: Int32Array): void {
    const grams = this.#grams;
    const matched = this.#matched;
    const pairs = this.#pairs;
    pairs.clear();
    let count = 0;
    for (let text = 0, start = 0; text < this.#tokens.texts; text++) {
      const end = bounds[text + 1]!;
      let last = GAP;
      for (let at = start + 1; at < end; at++) {
        const left = shorter[at - 1]!;
        const right = shorter[at]!;
        const canMatch = isLess(0, matched[left]!) & isLess(0, matched[right]!);
        if (canMatch) grams[count++] = last = pairs.idOf(left, right);
        else if (last !== GAP) grams[count++] = last = GAP;
      }
      this.#bounds[text + 1] = count;
      start = end;
    }
  }

  #count(grams: Int32Array, bounds: Int32Array, distinct: number): void {
    const { texts } = this.#tokens;
    const available = (this.#available = zeroed(this.#available, distinct + 1));
    const seen = (this.#seen = zeroed(this.#seen, distinct + 1));
    const matched = (this.#matched = zeroed(this.#matched, distinct + 1));
    const line = this.#order * texts;
    this.#matches = withRoom(this.#matches, line + texts);

    for (let at = bounds[1]! - 1; at >= 0; at--) available[grams[at]!]!++;
    available[GAP] = 0;
    let pooled = 0;
    for (let text = 1; text < texts; text++) {
      const start = bounds[text]!;
      const end = bounds[text + 1]!;
      let matches = 0;
      for (let at = start; at < end; at++) {
        const gram = grams[at]!;
        const before = seen[gram]!++;
        const isMatch = isLess(before, available[gram]!);
        const isNew = isMatch & isLess(matched[gram]!, before + 1);
        matches += isMatch;
        pooled += isNew;
        matched[gram]! += isNew;
      }
      this.#matches[line + text] = matches;
      if (text + 1 < texts) for (let at = start; at < end; at++) seen[grams[at]!] = 0;
    }
    this.#matches[line] = pooled;
  }
}

/** `a < b` as 1 or 0, without a branch: matches are too irregular for the processor to predict. */
function isLess(a: number, b: number): number {
  return (a - b) >>> 31;
}

/** The harmonic mean of precision and recall, given the matches and the number of items in each text. */
export function f1(matches: number, inResponse: number, inReference: number): number {
  return matches === 0 ? 0 : (2 * matches) / (inResponse + inReference);
}
