/** The character classes and Unicode normalization that the tokenizers share. */

/** White space as Python sees it, which has U+001C to U+001F and U+0085 but not the byte-order mark. */
export function isSpace(unit: number): boolean {
  if (unit < 0x85) return (unit >= 0x09 && unit <= 0x0d) || (unit >= 0x1c && unit <= 0x20);
  if (unit >= 0x2000 && unit <= 0x200a) return true;
  return unit <= 0x3000 && OTHER_SPACES.includes(unit);
}

const OTHER_SPACES = [0x85, 0xa0, 0x1680, 0x2028, 0x2029, 0x202f, 0x205f, 0x3000];

export function stripStart(text: string): string {
  let start = 0;
  while (start < text.length && isSpace(text.charCodeAt(start))) start++;
  return text.slice(start);
}

export function stripEnd(text: string): string {
  let end = text.length;
  while (end > 0 && isSpace(text.charCodeAt(end - 1))) end--;
  return text.slice(0, end);
}

const UNSPACED_SCRIPTS =
  "Han Hiragana Katakana Bopomofo Yi Thai Lao Khmer Myanmar Tai_Le New_Tai_Lue Tai_Tham Tai_Viet Javanese Balinese"
    .split(" ")
    .map((script) => String.raw`\p{Script=${script}}`)
    .join("");
/** Japanese length, voicing and repeat marks, which Unicode assigns to no one script. */
const KANA_MARKS = String.raw`\u3006\u3031-\u3035\u303c\u3099\u309a\u30fc\uff70\uff9e\uff9f`;
let unspaced: RegExp | undefined;

/** Whether this is a letter or mark of a script that is written without spaces between words. */
export function isUnspaced(character: string): boolean {
  if (character < "\u0e00") return false;
  unspaced ??= new RegExp(`[${UNSPACED_SCRIPTS}${KANA_MARKS}]`, "u");
  return unspaced.test(character) && (isLetterOrMark(character) || /\p{Nl}/u.test(character));
}

/** A pattern for each property, because V8 takes milliseconds to compile a class that joins large ones. */
export function isLetterOrMark(character: string): boolean {
  return /\p{L}/u.test(character) || /\p{M}/u.test(character);
}

/** Text below U+0300 is already composed, and testing for that costs less than normalizing. */
const MAY_COMPOSE = /[\u0300-\uffff]/;

/** Normal form C, in which `é` is the same whether it was typed as one character or as two. */
export function composed(text: string): string {
  if (!MAY_COMPOSE.test(text)) return text;
  // Normalizing sorts a letter's marks in quadratic time, so skip text with 100 in a row, which no language has.
  return text.length > 4096 && /\p{M}{100}/u.test(text) ? text : text.normalize("NFC");
}
