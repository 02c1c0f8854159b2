/** Detects a server that read only a part of its input and did not say so, from the tokens that it reports. */
import { RowFailure } from "../util/errors.ts";
import type { ModelRequest } from "./model.ts";

/** Tokenizers first split text about like this, and merge only within a piece: a word, a few digits, punctuation. */
const PIECE =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]{1,4}|[^\s\p{L}\p{N}]?[\p{L}\p{M}]{1,16}|\p{N}{1,3}|[^\s\p{L}\p{N}]+/gu;
/** Leaves room for tokenizers that split less. */
const MARGIN = 0.85;
/** No server's default context is this small, so a lower count is taken for a placeholder. */
const SMALLEST_CONTEXT = 1000;
/** Prose takes about four bytes a token. A count that is near that needs no closer look. */
const USUAL_BYTES_A_TOKEN = 5;

/** A lower bound on the tokens of a text, for any model. */
export function leastTokens(text: string): number {
  return Math.floor(MARGIN * (text.match(PIECE)?.length ?? 0));
}

/** True if `tokens`, as an unknown server reported them, are too few for the whole text. */
export function seemsCut(text: string, tokens = 0): boolean {
  return (
    tokens >= SMALLEST_CONTEXT &&
    Buffer.byteLength(text) > USUAL_BYTES_A_TOKEN * tokens &&
    tokens < leastTokens(text)
  );
}

export function promptOf({ system = "", messages }: ModelRequest): string {
  return [system, ...messages.map(({ text }) => text)].join("\n");
}

export function inputWasCut(text: string, tokens: number): RowFailure {
  return new RowFailure(
    "input_too_long",
    `the server read only ${tokens} tokens of an input of ${Buffer.byteLength(text)} bytes, so it cut the rest; raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH)`,
  );
}
