/** Porter's stemmer (1980), with the changes that NLTK makes by default, since rouge-score uses those. */

const IRREGULAR = new Map([
  ...["news", "howe", "inning", "outing", "canning", "proceed", "exceed", "succeed"].map(
    (word) => [word, word] as const,
  ),
  ...Object.entries({ skies: "sky", dying: "die", lying: "lie", tying: "tie" }),
  ...Object.entries({ innings: "inning", outings: "outing", cannings: "canning" }),
]);

/** Suffixes and their replacements. Only the first suffix that a word has is tried. */
type Rules = readonly (readonly [suffix: string, replacement: string])[];

function rules(list: string): Rules {
  return list.split(/\s+/).map((rule) => {
    const [suffix = "", replacement = ""] = rule.split(">");
    return [suffix, replacement];
  });
}

const DOUBLE_SUFFIXES = rules(`ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble entli>ent eli>e
  ousli>ous ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous aliti>al iviti>ive
  biliti>ble fulli>ful`);
const DERIVING_SUFFIXES = rules("icate>ic ative alize>al iciti>ic ical>ic ful ness");
const LAST_SUFFIXES = rules("al ance ence er ic able ible ant ement ment ent ou ism ate iti ous ive ize");

/** The stem of a lower-case word of more than three letters. */
export function porterStem(word: string): string {
  return IRREGULAR.get(word) ?? STEPS.reduce((stem, step) => step(stem), word);
}

const STEPS: readonly ((word: string) => string)[] = [
  dropPlural,
  dropTense,
  (word) =>
    word.length > 2 && word.endsWith("y") && shape(word).at(-2) === "c" ? `${word.slice(0, -1)}i` : word,
  shortenDoubleSuffix,
  (word) => replaceSuffix(word, DERIVING_SUFFIXES, 1),
  (word) => (/[st]ion$/.test(word) ? dropIfLong(word, 3) : replaceSuffix(word, LAST_SUFFIXES, 2)),
  dropFinalE,
  (word) => (word.endsWith("ll") ? dropIfLong(word, 1) : word),
];

function dropPlural(word: string): string {
  if (word.endsWith("sses") || (word.endsWith("ies") && word.length > 4)) return word.slice(0, -2);
  return word.endsWith("s") && !word.endsWith("ss") ? word.slice(0, -1) : word;
}

function dropTense(word: string): string {
  if (word.endsWith("ied")) return word.slice(0, word.length === 4 ? -1 : -2);
  if (word.endsWith("eed")) return measure(word.slice(0, -3)) > 0 ? word.slice(0, -1) : word;
  const stem = word.replace(/(?:ed|ing)$/, "");
  if (stem === word || !shape(stem).includes("v")) return word;
  if (/(?:at|bl|iz)$/.test(stem)) return `${stem}e`;
  if (stem.at(-1) === stem.at(-2) && shape(stem).endsWith("c")) {
    return /[lsz]$/.test(stem) ? stem : stem.slice(0, -1);
  }
  return isShort(stem) ? `${stem}e` : stem;
}

function shortenDoubleSuffix(word: string): string {
  if (word.endsWith("alli") && measure(word.slice(0, -4)) > 0) return shortenDoubleSuffix(word.slice(0, -2));
  if (word.endsWith("logi") && measure(word.slice(0, -3)) > 0) return word.slice(0, -1);
  return replaceSuffix(word, DOUBLE_SUFFIXES, 1);
}

function dropFinalE(word: string): string {
  const stem = word.slice(0, -1);
  return word.endsWith("e") && measure(stem) > 0 && !isShort(stem) ? stem : word;
}

function dropIfLong(word: string, letters: number): string {
  const stem = word.slice(0, -letters);
  return measure(stem) > 1 ? stem : word;
}

function replaceSuffix(word: string, suffixes: Rules, leastMeasure: number): string {
  const rule = suffixes.find(([suffix]) => word.endsWith(suffix));
  if (!rule) return word;
  const stem = word.slice(0, -rule[0].length);
  return measure(stem) >= leastMeasure ? stem + rule[1] : word;
}

/** The word as `c` for each consonant and `v` for each vowel. `y` is a vowel after a consonant. */
function shape(word: string): string {
  let letters = "";
  let last = "v";
  for (const letter of word) {
    last = "aeiou".includes(letter) || (letter === "y" && last === "c") ? "v" : "c";
    letters += last;
  }
  return letters;
}

/** Roughly, the number of syllables. */
function measure(stem: string): number {
  return shape(stem).split("vc").length - 1;
}

/** One short syllable, as in `hop`, which keeps or regains a final `e`. */
function isShort(stem: string): boolean {
  const letters = shape(stem);
  return letters === "vc" || (measure(stem) === 1 && letters.endsWith("cvc") && !/[wxy]$/.test(stem));
}
