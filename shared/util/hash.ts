/** Short ids, either derived from values or random, and a fast hash for the keys of rows. */
import { hash, randomUUID } from "node:crypto";

/**
 * Derives an id from JSON values, so that every delivery of a message computes the same one. It starts with a
 * letter from a to d, so that neither YAML nor a spreadsheet takes it for a number such as 12e345.
 */
export function idOf(...parts: unknown[]): string {
  const digest = hash("sha256", JSON.stringify(parts));
  return "abcd"[parseInt(digest[0]!, 16) % 4]! + digest.slice(1, 16);
}

export function randomId(): string {
  return idOf(randomUUID());
}

/** A 53-bit hash of the texts: two multiplicative hashes, mixed with each other at the end. */
export function hashOf(texts: string[]): number {
  let low = 0x811c9dc5;
  let high = 0x1b873593;
  for (const text of texts) {
    const { length } = text;
    // A step takes two characters. The first takes the length instead, which keeps the texts apart.
    for (let i = -2; i < length; i += 2) {
      const word = i < 0 ? length : text.charCodeAt(i) | (i + 1 < length ? text.charCodeAt(i + 1) << 16 : 0);
      low = Math.imul(low ^ word, 0x9e3779b1);
      low ^= low >>> 15;
      high = Math.imul(high ^ low, 0x85ebca6b);
      high ^= high >>> 13;
    }
  }
  return (high >>> 11) * 2 ** 32 + ((low ^ (high << 7)) >>> 0);
}
