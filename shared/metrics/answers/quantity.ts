/** Reads a text that is one number, with any thousands marks, currency, percent sign or unit. */
import { evaluate } from "./arithmetic.ts";
import { withoutStyle } from "./latex.ts";

export interface Quantity {
  /** The number as it is written: 25 for `25%`. */
  value: number;
  /** What a percent sign or a word such as "million" multiplies it by. Otherwise 1. */
  scale: number;
  /** Every digit, if it is written as an integer. A double keeps only 15. */
  integer?: bigint;
}

/** No answer is longer. The limit bounds the time of the patterns here, and the depth of the parser. */
const MAX_LENGTH = 300;

const SCALES = new Map([
  ["%", 0.01],
  ["percent", 0.01],
  ["per cent", 0.01],
  ["thousand", 1e3],
  ["million", 1e6],
  ["billion", 1e9],
  ["trillion", 1e12],
]);
export const SCALE_WORDS = [...SCALES.keys()].join("|");
const SCALE = new RegExp(`^ ?(${SCALE_WORDS})(?!\\p{L})`, "iu");

/** A word, or a symbol that is set off by a space. A single letter that touches the number is a variable. */
const FIRST_UNIT = String.raw` ?(?:°|\p{L}{2,}|\p{Lo})| [mgshlLKNJVWACF]`;
/** The rest of a compound unit, such as `km/h`, `m s^{-2}` or `miles per hour`. */
const UNIT = new RegExp(
  String.raw`^(?:${FIRST_UNIT})(?:[ /*.]*(?:\p{L}+(?!\p{L})|\^ ?\{?-?\d\}?)){0,4}$`,
  "u",
);
/** Words that change the number before them, or leave it open, and so are no unit. */
const NOT_A_UNIT =
  /\b(?:or|pi|squared|cubed|factorial|hundred|dozen|halves|thirds|sin|cos|tan|log|ln|xy|ab)\b/;

const THOUSANDS = [
  /(?<![\d.,])[1-9]\d{0,2}(?:([,' ])\d{3})(?:\1\d{3})*(?![\d/]|,\d)/g,
  // The Indian grouping, as in 12,34,567.
  /(?<![\d.,])[1-9]\d?(?:(,)\d\d)+,\d{3}(?!,?\d)/g,
];
/** Points group the digits only where one point could not be meant: `1.234.567` and `1.234,5`. */
const POINTS_AS_THOUSANDS = /(?<![\d.,])[1-9]\d{0,2}(?:(?:\.\d{3})+,\d+|(?:\.\d{3}){2,})(?![\d.,]?\d)/g;

/** `10-20` and `1/2/2024` are seldom meant as arithmetic. */
const RANGE_OR_DATE = /^[\d.]+(?: ?- ?[\d.]+)+$|^\d+\/\d+\/\d+$/;

/** Undefined if the text is anything else, such as a formula, a pair or a sentence. */
export function readQuantity(text: string): Quantity | undefined {
  if (/^-?\d{1,15}$/.test(text)) return { value: Number(text), scale: 1 };
  if (text.length > MAX_LENGTH) return undefined;
  const plain = withoutThousandsMarks(plainNotation(text));
  const end = plain.search(/%|°|(?<!\\[a-z]*)(?!(?<=\d)e[-+]?\d)\p{L}/iu);
  const digits = (end < 0 ? plain : plain.slice(0, end)).trimEnd();
  const suffix = plain.slice(digits.length);
  const scale = SCALE.exec(suffix);
  const unit = suffix.slice(scale?.[0].length);
  if (unit !== "" && (!UNIT.test(unit) || NOT_A_UNIT.test(unit))) return undefined;

  const value = RANGE_OR_DATE.test(digits) ? NaN : evaluate(digits);
  if (!Number.isFinite(value)) return undefined;
  return {
    value,
    scale: scale ? SCALES.get(scale[1]!.toLowerCase())! : 1,
    ...(/^-?\d+$/.test(digits) && { integer: BigInt(digits) }),
  };
}

/** One spelling of a quantity: `1000` for `$1,000.00`, and `25%` for `25\%`. */
export function quantityText({ value, scale, integer }: Quantity): string {
  if (scale > 1) return String(Number((value * scale).toPrecision(15)));
  const digits = integer ?? (Number.isInteger(value) ? value : Number(value.toPrecision(15)));
  return scale === 1 ? String(digits) : `${digits}%`;
}

/** Rewrites the many ways to set a number into the few that `evaluate` reads. Of an equation it keeps the last side. */
function plainNotation(text: string): string {
  const ascii = text
    .replace(/[¼-¾⅐-⅞]/g, (sign) => `\\frac{${sign.normalize("NFKC").replace("⁄", "}{")}}`)
    .replace(/[⁻⁰¹²³⁴-⁹]+/g, "^{$&}")
    .normalize("NFKC");
  return withoutStyle(ascii.replace(/(?<=\d)\{,\}|,\\!\s*/g, ","))
    .replace(/^.*(?:(?<![<>!])=|≈|\\approx)/, "")
    .replace(/\*\*|\p{Sc}|^ ?(?:USD?|EUR|GBP)(?!\p{L})|\.$/gu, "")
    .replace(/[−–]/g, "-")
    .replace(/’/g, "'")
    .replace(/\\%/g, "%")
    .replace(/\^ ?(?:\\circ|\{ ?\\circ ?\})|\\degree/g, "°")
    .replace(/\\times|\\cdot|[×·]|x(?= ?10\^)/g, "*")
    .replace(/\\div|[÷⁄]/g, "/")
    .replace(/√|(?<!\\)sqrt/g, "\\sqrt ")
    .replace(/π/g, "\\pi ")
    .trim();
}

function withoutThousandsMarks(text: string): string {
  return THOUSANDS.reduce(
    (rest, pattern) => rest.replace(pattern, (number, mark: string) => number.replaceAll(mark, "")),
    text.replace(POINTS_AS_THOUSANDS, (number) => number.replaceAll(".", "").replace(",", ".")),
  );
}
