/** Reads a text that is one number, with any thousands marks, currency, percent sign or unit. */
import { calculate } from "./arithmetic.ts";
import { withoutStyle } from "./latex.ts";
import { type Unit, unitAt } from "./units.ts";

export interface Quantity {
  /** The number as it is written: 25 for `25%`. */
  value: number;
  /** What a percent sign or a word such as "million" multiplies it by. Otherwise 1. */
  scale: number;
  /** Every digit, if it is written as an integer. A double keeps only 15. */
  integer?: bigint;
  unit?: Unit | undefined;
}

/** No answer is longer. The limit bounds the time of the patterns here, and the depth of the parser. */
const MAX_LENGTH = 300;

const SCALES = new Map([
  ["%", 0.01],
  ["percent", 0.01],
  ["per cent", 0.01],
  ["dozen", 12],
  ["hundred thousand", 1e5],
  ["hundred", 100],
  ["thousand", 1e3],
  ["lakh", 1e5],
  ["crore", 1e7],
  ["million", 1e6],
  ["billion", 1e9],
  ["trillion", 1e12],
  ["万亿", 1e12],
  ["万", 1e4],
  ["亿", 1e8],
]);
export const SCALE_WORDS = [...SCALES.keys()].join("|");
const SCALE = new RegExp(`^ ?(${SCALE_WORDS})(?![a-z])`, "iu");
const SHORT_SCALES = new Map([
  ["k", "thousand"],
  ["m", "million"],
  ["b", "billion"],
]);
/** `3.5bn`, and `$5k`. Without a currency, a single letter may be a variable or a unit. */
export const SHORT_SCALE = String.raw`(?<=\d)(?: ?[mb]n|(?<=\p{Sc}[\d.,]{1,20})[kKmMbB])(?![\p{L}$])`;
const SHORT_SCALE_IN_TEXT = new RegExp(SHORT_SCALE, "u");
/** A currency's sign or code. Two dollar signs enclose a formula. */
const CURRENCY = /\\\$|^[^$]*\$[^$]*$|(?!\$)\p{Sc}|^ ?(?:USD|EUR|GBP)/u;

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
  const spelt = text.replace(
    SHORT_SCALE_IN_TEXT,
    (mark) => ` ${SHORT_SCALES.get(mark.trim()[0]!.toLowerCase())}`,
  );
  const plain = withoutThousandsMarks(plainNotation(spelt));
  const end = plain.search(/%|°|(?<!\\[a-z]*)(?!(?<=\d)e[-+]?\d)\p{L}/iu);
  const digits = (end < 0 ? plain : plain.slice(0, end)).trimEnd();
  const suffix = plain.slice(digits.length);
  const scale = SCALE.exec(suffix);
  const unit = suffix.slice(scale?.[0].length);
  if (unit !== "" && (!UNIT.test(unit) || NOT_A_UNIT.test(unit))) return undefined;

  const value = RANGE_OR_DATE.test(digits) ? NaN : calculate(digits);
  if (!Number.isFinite(value)) return undefined;
  return {
    value,
    scale: scale ? SCALES.get(scale[1]!.toLowerCase())! : 1,
    ...(/^-?\d+$/.test(digits) && { integer: BigInt(digits) }),
    unit: currencyIn(text) ?? (unit === "" ? undefined : unitAt(unit)),
  };
}

function currencyIn(text: string): Unit | undefined {
  const mark = CURRENCY.exec(text)?.[0];
  return mark === undefined ? undefined : unitAt(mark.includes("$") ? "$" : mark);
}

/** One spelling of a quantity: `1000` for `$1,000.00`, and `25%` for `25\%`. */
export function quantityText({ value, scale, integer }: Quantity): string {
  if (scale > 1) return String(Number((value * scale).toPrecision(15)));
  const digits = integer ?? (Number.isInteger(value) ? value : Number(value.toPrecision(15)));
  return scale === 1 ? String(digits) : `${digits}%`;
}

/** Rewrites the many ways to set a number into the few that `calculate` reads. Of an equation it keeps the last side. */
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
