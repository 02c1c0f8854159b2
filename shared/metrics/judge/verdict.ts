/** Finds the verdict in a judge's reply: a JSON object, perhaps slightly malformed, perhaps amid prose. */
import { createRequire } from "node:module";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { splitThinking } from "../../messages/thinking.ts";
import { type Cells, isObject, parseOrUndefined } from "../../util/json.ts";
import { MAX_NESTING } from "../../util/limits.ts";

/** A brace and a key. Maths and code have braces without one, as in `\boxed{4}` and `{1, 2}`. */
const OBJECT_START = /\{\s*["']?(\w+)["']?\s*:/g;
/** The special tokens that some servers leave at the end of a reply. */
const END_TOKENS = /(?:<[|｜][\w▁]{1,30}[|｜]>|<\/s>|<end_of_turn>|<eos>){1,3}$/;
const THINKING_TAG = /<(\/?)(?:think|thinking|thought|reasoning)>/g;
/** Looking for the end of an unclosed object reads the rest of the reply, so this keeps the time linear. */
const MAX_UNCLOSED = 20;

interface Span {
  start: number;
  end: number;
}

/**
 * Undefined unless the reply gives one verdict, outside its thinking. It may repeat that verdict. An object in
 * mid-sentence is none, because the judge may be quoting the row.
 */
export function findVerdict<T>(reply: string, shape: z.ZodType<T>): T | undefined {
  const text = answerIn(reply);
  const keys = shape instanceof z.ZodObject ? Object.keys(shape.shape) : [];
  const deciding = keys.filter((key) => key !== "explanation");
  const verdicts: (Span & { verdict: T })[] = [];
  for (const span of objectsIn(text, keys) ?? []) {
    const verdict = verdictIn(text.slice(span.start, span.end), shape, keys);
    if (verdict !== undefined) verdicts.push({ ...span, verdict });
  }
  const last = verdicts.at(-1);
  if (!last || !/^[ \t]*(```|\r|\n|$)/.test(text.slice(last.end))) return undefined;

  const prose = [...verdicts, { start: text.length }].map(({ start }, at) =>
    text.slice(verdicts[at - 1]?.end ?? 0, start),
  );
  const tagsIn = (part: string): RegExpExecArray[] => [...part.matchAll(THINKING_TAG)];
  const isThought =
    tagsIn(prose.slice(0, -1).join()).at(-1)?.[1] === "" || tagsIn(prose.at(-1)!)[0]?.[1] === "/";
  const isOneVerdict = deciding.every(
    (key) =>
      !prose.some((part) => timesSet(key, part, `["']`) > 0) &&
      verdicts.every(({ verdict }) =>
        isDeepStrictEqual((verdict as Cells)[key], (last.verdict as Cells)[key]),
      ),
  );
  return !isThought && isOneVerdict && (keys.length > 0 || verdicts.length === 1) ? last.verdict : undefined;
}

/** True if the reply has prose, and ends its objects with one that stands in the judged texts word for word. */
export function quotesVerdict(reply: string, texts: Iterable<string>, keys: string[]): boolean {
  const text = answerIn(reply);
  if (/^(?:```\w*\s*)?\{[^]*\}\s*(?:```)?$/.test(text)) return false;
  const squeezed = (part: string): string => part.replace(/[\s\\]/g, "");
  const verdict = objectsIn(text, keys)
    ?.map(({ start, end }) => text.slice(start, end))
    .findLast((object) => keys.some((key) => key !== "explanation" && timesSet(key, object, `["']?`) > 0));
  return verdict !== undefined && [...texts].some((judged) => squeezed(judged).includes(squeezed(verdict)));
}

function answerIn(reply: string): string {
  return splitThinking(reply).answer.trim().replace(END_TOKENS, "").trimEnd();
}

/** The outermost objects. Undefined if one that starts with one of `keys` never ends, as in a reply that was cut off. */
function objectsIn(text: string, keys: string[]): Span[] | undefined {
  const spans: Span[] = [];
  let unclosed = 0;
  for (const { index: start, 1: key = "" } of text.matchAll(OBJECT_START)) {
    if (start < (spans.at(-1)?.end ?? 0)) continue;
    const end = endOfObject(text, start);
    if (end !== undefined) spans.push({ start, end });
    else if (keys.includes(key.toLowerCase()) || ++unclosed > MAX_UNCLOSED) return undefined;
  }
  return spans;
}

function endOfObject(text: string, start: number): number | undefined {
  let quote: string | undefined;
  for (let at = start, depth = 0; at < text.length && depth <= MAX_NESTING; at++) {
    const char = text[at];
    if (char === "\\") at++;
    else if (quote) quote = char === quote ? undefined : quote;
    else if (char === '"' || (char === "'" && !/\w/.test(text[at - 1]!))) quote = char;
    else if (char === "{" || char === "[") depth++;
    else if ((char === "}" || char === "]") && --depth === 0) return at + 1;
  }
  return undefined;
}

function verdictIn<T>(object: string, shape: z.ZodType<T>, keys: string[]): T | undefined {
  const valid = parseOrUndefined(object);
  const value = valid ?? parseOrUndefined(object, (text) => JSON.parse(repaired(text)));
  if (!isObject(value)) return undefined;
  const folded = withLowerCaseKeys(value) as Cells;
  // Repair turns stray text into keys, as it does with the 5 of `"score": 4,5`.
  if (!valid && Object.keys(folded).some((key) => !keys.some((known) => known.toLowerCase() === key)))
    return undefined;
  // A parser would keep only the last value of a key that is set twice.
  const isSetTwice = (key: string): boolean =>
    timesSet(key, object, valid ? '"' : `["']`) > Math.max(1, timesSet(key, JSON.stringify(value), '"'));
  if (keys.some(isSetTwice)) return undefined;
  return shape.safeParse(keys.every((key) => key === key.toLowerCase()) ? folded : value).data;
}

function repaired(object: string): string {
  // Repair would complete a lone minus sign to -0, and drop the backslashes of LaTeX.
  const kept = object
    .replace(/:\s*-(?=\s*[,}])/g, ": null")
    .replace(/\\(?:["'\\/n]|[bfrt](?![a-z])|u\p{AHex}{4})|(\\)/gu, (escape, bare) =>
      bare ? "\\\\" : escape,
    );
  // Loaded here, since most runs repair nothing.
  const { jsonrepair } = createRequire(import.meta.url)("jsonrepair") as typeof import("jsonrepair");
  return jsonrepair(kept);
}

/** How often the key stands before a colon. Inside a JSON string its quotes are escaped, so that does not count. */
function timesSet(key: string, text: string, quote: string): number {
  return text.match(new RegExp(`(?<!\\\\)${quote}${RegExp.escape(key)}${quote}\\s*:`, "gi"))?.length ?? 0;
}

function withLowerCaseKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withLowerCaseKeys);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key.toLowerCase(), withLowerCaseKeys(item)]),
  );
}
