/** Finds the number that a response gives as its answer, and the number in a reference. */
import { RowFailure } from "../../util/errors.ts";
import { lastBox } from "./latex.ts";
import { inOneUnit } from "./mixed-units.ts";
import { type Quantity, readQuantity, SCALE_WORDS, SHORT_SCALE } from "./quantity.ts";
import { statementsIn } from "./statements.ts";
import { MAX_UNIT_LENGTH, unitAt } from "./units.ts";

/** The last line of a solution in GSM8K's two formats. */
const ANSWER_LINE = /^(?:####|A:) *(.+)$/gm;

const DIGITS = String.raw`(?:(?:[1-9]\d{0,2}(?: \d{3}(?![\d/]))+|\d+)(?:(?:[.,:]|\{,\})\d+|(?:['’\u00a0\u2009\u202f]|\\,|,\\!)\d{3})*|\.\d+)`;
const POWER = String.raw`(?:\^\{?[-−]?\d+\}?|[⁻⁰¹²³⁴-⁹]+)`;
const FRACTION = String.raw`(?:\\[dt]?frac\{\d+\}\{\d+\}|[¼-¾⅐-⅞])`;
/** A number in prose. It starts neither inside a word or a number, nor in an exponent or a citation such as `[2]`. */
const PROSE_NUMBER =
  String.raw`(?<![A-Za-z\d^_]|\d[.,]|\^[{-]|\^\{-)(?!(?<=\[)\d+\])(?:(?<![)%])[-−–])?(?:\\?\p{Sc}-?)?` +
  String.raw`(?:(?:\d+ ?)?${FRACTION}|(?:\d* ?√|\d+ (?=\d+\/\d))?${DIGITS}(?:[eE][-+]?\d+)?(?: ?[x×*] ?10(?=${POWER}))?${POWER}?π?(?:\/${DIGITS})?)` +
  String.raw`(?: ?\\?(?:${SCALE_WORDS})(?![a-z])|${SHORT_SCALE})?`;
/** Math between delimiters. A closing `$` follows no space and precedes no digit, which tells it from a price. */
const FORMULA = String.raw`\$\$[^$]{1,300}\$\$|(?<!\\)\$(?:\\\$|[^$\n<]){1,300}(?<![\s\\=(*+/-])\$(?!\d)|\\\([^\n]{1,300}?\\\)|\\\[[^]{1,300}?\\\]`;
const CANDIDATE = new RegExp(`${FORMULA}|${PROSE_NUMBER}`, "gu");
const LEADING_CANDIDATE = new RegExp(`^(?:[a-z] ?= ?)?(?:${FORMULA}|${PROSE_NUMBER})`, "u");
const HAS_NUMBER = /[\d¼-¾⅐-⅞]|\\pi/;
const BOLD_NUMBER = new RegExp(String.raw`\*\*(${PROSE_NUMBER})(?: [\p{L} ]{1,40})?\*\*(?!:)`, "gu");

/** What follows a number that is only a part of the answer, as in `2x + 1`, `3i` and "2 and a half". */
const CONTINUES =
  /^(?:[a-z] ?[-+^]|[xyzi]\b| (?:pi|squared|cubed|factorial|and (?:a|one)[ -](?:half|third|quarter))\b)/;
/** What precedes a number that is one end of a range or a bound, as in "between 5 and 7" and "is > 5". */
const LEAVES_OPEN = /(?:±|\bis:? [<>≤≥]=?|\bbetween \S+ and) ?$/i;
const ALTERNATIVE = new RegExp(`(${PROSE_NUMBER}) or $`, "u");
const NEGATIVE = /(?:\bnegative|(?:^|\b(?:is|was|of|to|equals)|[:=]) ?\bminus) $/i;
/** How much of the text before a number is read. */
const LOOK_BACK = 40;

/** A number or a formula in prose, with the words around it. */
interface Candidate {
  before: string;
  text: string;
  after: string;
}

/**
 * The last box, else the last stated answer, else the last number. If that is no number, as in `\boxed{4a-2}`,
 * the response has none: an earlier one would be a step of the working.
 */
export function finalNumber(text: string): Quantity | undefined {
  const response = inOneUnit(text);
  const box = lastBox(response);
  if (box !== undefined) return readQuantity(box);
  const stated = statementsIn(response, leadingCandidate).at(-1)?.answer;
  if (stated === null) return undefined;
  if (stated !== undefined) return readCandidate(stated);
  const marked = onAnswerLine(response);
  const last = marked ? undefined : lastCandidate(response);
  return last ? readCandidate(last) : marked;
}

/** A reference is a number, or a worked solution that marks one. The last number of any other text is a guess. */
export function referenceNumber(text: string): Quantity | undefined {
  const reference = inOneUnit(text);
  return readQuantity(lastBox(reference) ?? reference.trim()) ?? onAnswerLine(reference);
}

export function requireNumber(reference: string): Quantity {
  const quantity = referenceNumber(reference);
  if (quantity) return quantity;
  throw new RowFailure(
    "bad_reference",
    `reference is not a number: ${JSON.stringify(reference.slice(0, 60))}`,
  );
}

/** Null for "2x + 1", and for "3 or 4", which commits to neither. Undefined for "3 + 4 = 7", where the answer is yet to come. */
function leadingCandidate(text: string): Candidate | null | undefined {
  const candidate = LEADING_CANDIDATE.exec(text)?.[0];
  if (candidate === undefined) return undefined;
  const rest = text.slice(candidate.length);
  const found = { before: "", text: candidate, after: rest };
  if (CONTINUES.test(rest) || /^(?: to | ?[-–] ?|, | and )\p{Sc}?[\d.]+(?:\n|$)/u.test(rest)) return null;
  if (/^ or \p{Sc}?-?\d/u.test(rest))
    return areEqual(candidate, LEADING_CANDIDATE.exec(rest.slice(4))?.[0] ?? "") ? found : null;
  // After a heading, "1." opens a list of steps.
  const opensList = candidate === "1" && /^[.)] .*\n\s*2[.)] /s.test(rest);
  return opensList || /^ ?[-+*/×÷x=] ?[(\p{Sc}]?\d/u.test(rest) ? undefined : found;
}

function areEqual(...texts: [string, string]): boolean {
  const [one, other] = texts.map(readQuantity);
  return one !== undefined && other !== undefined && one.value * one.scale === other.value * other.scale;
}

function onAnswerLine(text: string): Quantity | undefined {
  const line = text.match(ANSWER_LINE)?.at(-1);
  // "#### 2. Find the cost" is a heading in Markdown.
  if (line === undefined || /^#+ *\d+[.)] /.test(line)) return undefined;
  return readQuantity(line.replace(/^(?:####|A:)/, "").trim());
}

/** The last number that is not denied, unless its line sets one other in bold. */
function lastCandidate(text: string): Candidate | undefined {
  const last = text
    .matchAll(CANDIDATE)
    .reduce<RegExpExecArray | undefined>(
      (found, match) => (HAS_NUMBER.test(match[0]) && !text.endsWith(" not ", match.index) ? match : found),
      undefined,
    );
  if (!last) return undefined;
  const lineStart = text.lastIndexOf("\n", last.index) + 1;
  const line = text.slice(lineStart, last.index);
  const [bold, another] = line.matchAll(BOLD_NUMBER).take(2);
  const isLastBold = line.split("**").length % 2 === 0;
  const [start, number] =
    bold && !another && !isLastBold ? [lineStart + bold.index + 2, bold[1]!] : [last.index, last[0]];
  const end = start + number.length;
  return {
    before: text.slice(Math.max(lineStart, start - LOOK_BACK), start),
    text: number,
    after: text.slice(end, end + MAX_UNIT_LENGTH),
  };
}

/** Undefined if the words around the number make it only a part of the answer, or one of several. */
function readCandidate({ before, text, after }: Candidate): Quantity | undefined {
  const alternative = before.endsWith(" or ") ? ALTERNATIVE.exec(before)?.[1] : undefined;
  if (CONTINUES.test(after) || LEAVES_OPEN.test(before) || (alternative && !areEqual(alternative, text)))
    return undefined;
  // In prose, a comma before one or two digits is a decimal mark. In a formula it may separate a pair.
  const number = text.replace(/^(\p{Sc}?[-−]?\d+),(?=\d\d?(?![\d,.$]))/u, "$1.");
  const quantity = readQuantity(NEGATIVE.test(before) && /^\p{Sc}?\d/u.test(number) ? `-${number}` : number);
  return quantity && { ...quantity, unit: quantity.unit ?? unitAt(after.replace(/^\*+/, "")) };
}
