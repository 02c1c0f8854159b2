/**
 * Parses a line that holds a ranking, two to three times as fast as `JSON.parse` and with the same result. That makes
 * a hidden class for each new key and interns each short string, and nearly every id of a ranking is new.
 */
import { type Cells, isObject, parseOrUndefined } from "../../util/json.ts";

const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const ZERO = 0x30;
const COLON = 0x3a;
const OPEN_BRACKET = 0x5b;
const BACKSLASH = 0x5c;
const OPEN_BRACE = 0x7b;
/** From the code of an opening bracket or brace to that of its closing one. */
const TO_CLOSER = 2;

/** Stands in for a cell while the rest is parsed. No file can know it, so it shows that the cell was the row's own. */
const PLACEHOLDER = 0x2000_0000 + Math.floor(Math.random() * 0x1000_0000);
/** The space keeps what follows in a broken line from becoming a part of the number. */
const PLACEHOLDER_JSON = `${PLACEHOLDER} `;

interface FlatCell {
  value: string[] | Cells;
  /** Where the value stands in the line. */
  start: number;
  end: number;
}

/** Undefined unless `retrieved_ids` and `relevance` are both flat cells of a valid row. */
export function parseRankingLine(json: string): Cells | undefined {
  const ids = flatCell(json, '"retrieved_ids":');
  const relevance = ids && flatCell(json, '"relevance":');
  if (!relevance) return undefined;
  const first = ids.start < relevance.start ? ids : relevance;
  const second = first === ids ? relevance : ids;
  if (second.start < first.end) return undefined;
  const between = PLACEHOLDER_JSON + json.slice(first.end, second.start) + PLACEHOLDER_JSON;
  const cells = parseOrUndefined(json.slice(0, first.start) + between + json.slice(second.end));
  if (!isObject(cells) || cells.retrieved_ids !== PLACEHOLDER || cells.relevance !== PLACEHOLDER)
    return undefined;
  cells.retrieved_ids = ids.value;
  cells.relevance = relevance.value;
  return cells;
}

/** The value behind the key, if it is a list of texts without escapes, or an object from such texts to one digit. */
function flatCell(json: string, key: string): FlatCell | undefined {
  const found = json.indexOf(key);
  if (found < 0) return undefined;
  const start = pastSpace(json, found + key.length);
  const opener = json.charCodeAt(start);
  if (opener !== OPEN_BRACKET && opener !== OPEN_BRACE) return undefined;
  const list: string[] = [];
  // Without a prototype, an object is a hash table from the start.
  const grades = opener === OPEN_BRACE ? (Object.create(null) as Cells) : undefined;
  let at = start;
  do {
    at = pastSpace(json, at + 1);
    if (json.charCodeAt(at) !== QUOTE) return undefined;
    const from = ++at;
    for (let code = json.charCodeAt(at); code !== QUOTE; code = json.charCodeAt(++at))
      if (!(code >= SPACE) || code === BACKSLASH) return undefined;
    const id = json.slice(from, at++);
    if (grades) {
      if (json.charCodeAt(at) !== COLON) return undefined;
      at = pastSpace(json, at + 1);
      const grade = json.charCodeAt(at++) - ZERO;
      if (!(grade >= 0 && grade <= 9)) return undefined;
      grades[id] = grade;
    } else list.push(id);
  } while (json.charCodeAt(at) === COMMA);
  if (json.charCodeAt(at) !== opener + TO_CLOSER) return undefined;
  return {
    value: grades ? (Object.setPrototypeOf(grades, Object.prototype) as Cells) : list,
    start,
    end: at + 1,
  };
}

function pastSpace(json: string, at: number): number {
  return json.charCodeAt(at) === SPACE ? at + 1 : at;
}
