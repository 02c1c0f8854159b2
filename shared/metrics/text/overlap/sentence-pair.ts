/** A fast path for counting the n-grams that one short response shares with one short reference. */
import type { Tokens } from "../tokens/tokens.ts";

export const SENTENCE_ORDERS = 4;
/** The work grows with the product of the lengths. Past this many tokens in a text, `NgramOverlap` is faster. */
const MAX_TOKENS = 120;
/** The response is read in segments. A word's positions in one fit in an integer, so n-grams match by bit shifts. */
const SEGMENT = 32;
/** Segments overlap, so that each n-gram lies wholly in the segment in which it ends. */
const OVERLAP = SENTENCE_ORDERS - 1;

/** By token id, its positions in the current segment, as bits. All zeros between calls. */
const placesOf = new Int32Array(2 * MAX_TOKENS + 1);
/** By position in the reference, a byte for each order: 1 if the n-gram that ends there has been matched. */
const paired = new Int32Array(MAX_TOKENS);

export function isSentencePair(tokens: Tokens): boolean {
  return tokens.texts === 2 && tokens.lengthOf(0) <= MAX_TOKENS && tokens.lengthOf(1) <= MAX_TOKENS;
}

/** Writes the matches of orders 1 to 4 into `matches`. Each n-gram of the reference takes the first unused match. */
export function matchSentencePair(tokens: Tokens, matches: Int32Array): void {
  const { ids } = tokens;
  const length = tokens.lengthOf(0);
  const referenceLength = tokens.lengthOf(1);
  // The sum of `paired`, which counts all four orders at once, a byte each.
  let total = 0;

  for (let start = 0, end = 0; end < length; start = end - OVERLAP) {
    end = Math.min(start + SEGMENT, length);
    for (let at = start; at < end; at++) placesOf[ids[at]!]! |= 1 << (at - start);
    const isLater = start === 0 ? 0 : -1;
    // For each order, the positions in the response that are still unused, and those where a match ends.
    let free1 = start === 0 ? -1 : -1 << OVERLAP;
    let free2 = free1;
    let free3 = free1;
    let free4 = free1;
    let ends1 = 0;
    let ends2 = 0;
    let ends3 = 0;
    total = 0;
    for (let at = 0; at < referenceLength; at++) {
      const places = placesOf[ids[length + at]!]!;
      const ends4 = (ends3 << 1) & places;
      ends3 = (ends2 << 1) & places;
      ends2 = (ends1 << 1) & places;
      ends1 = places;
      let done = paired[at]! & isLater;
      const match1 = firstOf(ends1 & free1, done);
      const match2 = firstOf(ends2 & free2, done >> 8);
      const match3 = firstOf(ends3 & free3, done >> 16);
      const match4 = firstOf(ends4 & free4, done >> 24);
      free1 ^= match1;
      free2 ^= match2;
      free3 ^= match3;
      free4 ^= match4;
      done |= isSet(match1) | (isSet(match2) << 8) | (isSet(match3) << 16) | (isSet(match4) << 24);
      paired[at] = done;
      total = (total + done) | 0;
    }
    for (let at = start; at < end; at++) placesOf[ids[at]!] = 0;
  }
  for (let order = 0; order < SENTENCE_ORDERS; order++) matches[order] = (total >> (8 * order)) & 0xff;
}

/** The lowest of the places, or none if the lowest bit of `done` is set. */
function firstOf(places: number, done: number): number {
  return places & (~places + 1) & ((done & 1) - 1);
}

function isSet(place: number): number {
  return (place | (~place + 1)) >>> 31;
}
