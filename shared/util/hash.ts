import { hash, randomUUID } from "node:crypto";

/**
 * A short id that follows from JSON values, so that every delivery of a message arrives at the same one. It
 * starts with a letter from a to d, so that neither YAML nor a spreadsheet takes it for a number such as 12e345.
 */
export function idOf(...parts: unknown[]): string {
  const digest = hash("sha256", JSON.stringify(parts));
  return "abcd"[parseInt(digest[0]!, 16) % 4]! + digest.slice(1, 16);
}

export function randomId(): string {
  return idOf(randomUUID());
}
