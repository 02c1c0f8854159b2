/** BLEU's tokenizers: the `unicode` default, and sacreBLEU's under their own names. */
import { composed, isSpace, isUnspaced, stripEnd, stripStart } from "./characters.ts";
import { Kind } from "./scanner.ts";
import type { TokenRules } from "./tokenizer.ts";

export const bleuRules = {
  unicode: {
    prepare: (text) => stripEnd(composed(text)),
    classify: (character) => (isUnspaced(character) ? Kind.single : classifyIntl(character)),
  },
  "13a": { prepare: prepare13a, classify: classify13a },
  intl: { prepare: stripEnd, classify: classifyIntl },
  zh: {
    prepare: (text) => stripStart(stripEnd(text)),
    classify: (character) =>
      CHINESE.test(character) ? unlessSpace(character, Kind.single) : classify13a(character),
  },
  char: { prepare: (text) => text, classify: (character) => unlessSpace(character, Kind.single) },
  none: { prepare: (text) => text, classify: (character) => unlessSpace(character, Kind.letter) },
} satisfies Record<string, TokenRules>;

/**
 * What sacreBLEU takes for Chinese. Its range for the rarer ideographs, past U+FFFF, is mistyped and in effect
 * covers the punctuation and symbols from U+2001 to U+2A6D; published scores depend on that.
 */
const CHINESE =
  /[\u2001-\u2a6d\u2e80-\u2fdf\u2ff0-\u303f\u3100-\u312f\u31a0-\u31ef\u3200-\u4db5\u4e00-\u9fbb\uf900-\ufa2d\ufa30-\ufa6a\ufa70-\ufad9\ufe10-\ufe1f\ufe30-\ufe4f\uff00-\uffef]/;

function unlessSpace(character: string, kind: Kind): Kind {
  return isSpace(character.charCodeAt(0)) ? Kind.separator : kind;
}

function classifyIntl(character: string): Kind {
  if (/\p{N}/u.test(character)) return Kind.digit;
  if (/\p{P}/u.test(character)) return Kind.punctuation;
  return unlessSpace(character, /\p{S}/u.test(character) ? Kind.single : Kind.letter);
}

function classify13a(character: string): Kind {
  if (/[0-9]/.test(character)) return Kind.digit;
  if (/[.,]/.test(character)) return Kind.punctuation;
  if (character === "-") return Kind.dash;
  return unlessSpace(character, /[!-&(-+/:-@[-`{-~]/.test(character) ? Kind.single : Kind.letter);
}

/** Undoes the markup of old test sets. The order matters: `&amp;lt;` becomes `<`. */
function prepare13a(text: string): string {
  const plain = stripEnd(text)
    .replaceAll("<skipped>", "")
    .replaceAll("-\n", "")
    .replaceAll("&quot;", '"')
    .replaceAll("&amp;", "&")
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">");
  return ` ${plain} `;
}
