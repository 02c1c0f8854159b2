/** Splits texts into token ids in one pass, by the kind of each character. */
import { withRoom } from "../buffers.ts";
import type { Tokens } from "./tokens.ts";
import { EMPTY_HASH, extendHash, type Vocabulary } from "./vocabulary.ts";

/** What a character does to the tokens around it. */
export const Kind = {
  /** Joins its neighbours in a token. */
  letter: 1,
  /** Ends a token and is dropped. The space must be one. */
  separator: 2,
  /** A separator that also starts a line. */
  lineBreak: 3,
  /** A token by itself. */
  single: 4,
  /** Joins like a letter, and keeps punctuation between digits in the token. */
  digit: 5,
  /** A token by itself, except in a number such as `3.50`. */
  punctuation: 6,
  /** A token by itself after a digit; otherwise a letter. */
  dash: 7,
} as const;
export type Kind = (typeof Kind)[keyof typeof Kind];

const UNKNOWN = 0;
const { letter, lineBreak, single, digit, punctuation, dash } = Kind;

/** Tokenizers differ only in the kind that `classify` gives each character. */
export class Scanner {
  readonly #classify: (character: string) => Kind;
  /** By code point, filled in as characters turn up. Surrogates stay unknown. */
  readonly #kinds = new Uint8Array(0x110000);

  constructor(classify: (character: string) => Kind) {
    this.#classify = classify;
  }

  /** Appends the text to `tokens` as a new text. */
  scan(text: string, vocabulary: Vocabulary, tokens: Tokens): void {
    let at = vocabulary.length;
    vocabulary.append(text);
    const { units, length: end } = vocabulary;
    const kinds = this.#kinds;
    let count = tokens.bounds[tokens.texts]!;
    const ids = (tokens.ids = withRoom(tokens.ids, count + text.length));
    const lines = (tokens.lines = withRoom(tokens.lines, count + text.length));
    let line = 0;
    let start = at;
    let hash = EMPTY_HASH;
    // sacreBLEU splits off punctuation with a pattern for "a non-digit, then punctuation", whose matches cannot
    // overlap. So punctuation that was split off does not split off the next, and neither does the start of the text.
    let freesPunctuation = false;
    let afterDigit = false;

    while (at <= end) {
      let unit = units[at]!;
      let kind = kinds[unit]!;
      if (kind === letter) {
        do {
          hash = extendHash(hash, unit);
          unit = units[++at]!;
          kind = kinds[unit]!;
        } while (kind === letter);
        freesPunctuation = true;
        afterDigit = false;
      }

      let next = at + 1;
      if (kind === UNKNOWN) {
        kind = this.#kindAt(units, at);
        if (isSurrogatePair(units, at)) next++;
      }
      if (kind === punctuation) {
        const standsAlone = freesPunctuation || (next < end && this.#kindAt(units, next) !== digit);
        kind = standsAlone ? single : letter;
        freesPunctuation = !freesPunctuation;
      } else {
        if (kind === dash) kind = afterDigit ? single : letter;
        freesPunctuation = kind !== digit;
      }
      afterDigit = kind === digit;

      if (kind === letter || kind === digit) {
        hash = extendHash(hash, units[next - 1]!);
      } else {
        if (start < at) {
          lines[count] = line;
          ids[count++] = vocabulary.idOf(start, at, hash);
        }
        if (kind === single) {
          lines[count] = line;
          ids[count++] = vocabulary.idOf(at, next, extendHash(EMPTY_HASH, units[next - 1]!));
        } else if (kind === lineBreak) {
          line++;
        }
        start = next;
        hash = EMPTY_HASH;
      }
      at = next;
    }

    tokens.distinct = vocabulary.size;
    if (tokens.texts === 0) tokens.distinctInResponse = vocabulary.size;
    tokens.bounds = withRoom(tokens.bounds, tokens.texts + 2);
    tokens.bounds[++tokens.texts] = count;
  }

  #kindAt(units: Uint16Array, at: number): number {
    const unit = units[at]!;
    const code = isSurrogatePair(units, at)
      ? 0x10000 + ((unit & 0x3ff) << 10) + (units[at + 1]! & 0x3ff)
      : unit;
    if (this.#kinds[code] !== UNKNOWN) return this.#kinds[code]!;
    const kind = this.#classify(String.fromCodePoint(code));
    if (code >> 11 !== 0xd800 >> 11) this.#kinds[code] = kind;
    return kind;
  }
}

function isSurrogatePair(units: Uint16Array, at: number): boolean {
  return (units[at]! & 0xfc00) === 0xd800 && (units[at + 1]! & 0xfc00) === 0xdc00;
}
