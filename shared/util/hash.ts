/** Short ids, either derived from values or random. */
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
