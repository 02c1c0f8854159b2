/** ROUGE's tokenizers and its sentence splitter. */
import { composed, isLetterOrMark, isUnspaced } from "./characters.ts";
import { Kind } from "./scanner.ts";
import type { TokenRules } from "./tokenizer.ts";

/** `unicode` is the default, and `ascii` is the tokenizer of Google's rouge-score. They agree on ASCII text. */
export const rougeRules = {
  unicode: { prepare: (text) => composed(text.toLowerCase()), classify: classifyUnicode },
  ascii: { prepare: (text) => text.toLowerCase(), classify: classifyAscii },
} satisfies Record<string, TokenRules>;

function classifyAscii(character: string): Kind {
  if (character === "\n") return Kind.lineBreak;
  return /[a-z0-9]/.test(character) ? Kind.letter : Kind.separator;
}

function classifyUnicode(character: string): Kind {
  if (character < "\x80") return classifyAscii(character);
  if (isUnspaced(character)) return Kind.single;
  // Variation selectors are marks, but only choose a glyph. The one after an emoji must not count as a word.
  if (/\p{Variation_Selector}/u.test(character)) return Kind.separator;
  return isLetterOrMark(character) || /\p{N}/u.test(character) ? Kind.letter : Kind.separator;
}

/** English abbreviations that seldom end a sentence. */
const ABBREVIATIONS =
  "mr mrs ms dr prof st jr sr gen gov sen rep lt col sgt capt vs inc corp co ltd jan feb aug sept oct nov dec";

const CLOSERS = String.raw`["'’”»)\]」』）]*`;
/** A full stop that ends a sentence: not in an ellipsis, nor after an abbreviation or one letter (`e.g.`, `U.S.`). */
const FULL_STOP = String.raw`\.(?<!\.\.|(?:^|[\s.("“])(?:\p{L}|${ABBREVIATIONS.replaceAll(" ", "|")})\.)`;
const SENTENCE_END = String.raw`(?:${FULL_STOP}|[!?؟۔।॥։።])${CLOSERS}(?=\s)|[。！？။។]`;
let sentenceEnd: RegExp | undefined;

/** Puts each sentence of a lower-cased text on a line of its own. The text's own line breaks count as spaces. */
export function oneSentencePerLine(text: string): string {
  sentenceEnd ??= new RegExp(SENTENCE_END, "gu");
  return text.replaceAll("\n", " ").replace(sentenceEnd, "$&\n");
}
