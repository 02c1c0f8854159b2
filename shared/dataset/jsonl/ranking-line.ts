/**
 * Parses a line that holds a ranking, and makes no object of its grades. `JSON.parse` makes a hidden class for each new key
 * and interns each short string, which is slow when nearly every id is new.
 */
import { hashOf } from "../../util/hash.ts";
import { type Cells, isObject, parseOrUndefined } from "../../util/json.ts";
import type { Grades } from "../rows/row.ts";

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
  ids: string[];
  /** Undefined for a list. */
  values: number[] | undefined;
  /** Where the value stands in the line. */
  start: number;
  end: number;
}

interface RankingLine {
  /** If there are `grades`, the cell `relevance` only holds their place. */
  cells: Cells;
  grades: Grades | undefined;
}

/** Undefined unless `retrieved_ids` and `relevance` are both flat cells of a valid row. */
export function parseRankingLine(json: string): RankingLine | undefined {
  const retrieved = flatCell(json, '"retrieved_ids":');
  const relevance = retrieved && flatCell(json, '"relevance":');
  if (!relevance || retrieved.values) return undefined;
  const first = retrieved.start < relevance.start ? retrieved : relevance;
  const second = first === retrieved ? relevance : retrieved;
  if (second.start < first.end) return undefined;
  const between = PLACEHOLDER_JSON + json.slice(first.end, second.start) + PLACEHOLDER_JSON;
  const cells = parseOrUndefined(json.slice(0, first.start) + between + json.slice(second.end));
  if (!isObject(cells) || cells.retrieved_ids !== PLACEHOLDER || cells.relevance !== PLACEHOLDER)
    return undefined;
  cells.retrieved_ids = retrieved.ids;
  const { ids, values } = relevance;
  if (values) return { cells, grades: { ids, values } };
  cells.relevance = ids;
  return { cells, grades: undefined };
}

/** The value behind the key, if it is a list of texts without escapes, or an object from distinct such texts to one digit. */
function flatCell(json: string, key: string): FlatCell | undefined {
  const found = json.indexOf(key);
  if (found < 0) return undefined;
  const start = pastSpace(json, found + key.length);
  const opener = json.charCodeAt(start);
  if (opener !== OPEN_BRACKET && opener !== OPEN_BRACE) return undefined;
  const ids: string[] = [];
  const values: number[] | undefined = opener === OPEN_BRACE ? [] : undefined;
  let at = start;
  do {
    at = pastSpace(json, at + 1);
    if (json.charCodeAt(at) !== QUOTE) return undefined;
    const from = ++at;
    for (let code = json.charCodeAt(at); code !== QUOTE; code = json.charCodeAt(++at))
      if (!(code >= SPACE) || code === BACKSLASH) return undefined;
    ids.push(json.slice(from, at++));
    if (values) {
      if (json.charCodeAt(at) !== COLON) return undefined;
      at = pastSpace(json, at + 1);
      const grade = json.charCodeAt(at++) - ZERO;
      if (!(grade >= 0 && grade <= 9)) return undefined;
      values.push(grade);
    }
  } while (json.charCodeAt(at) === COMMA);
  if (json.charCodeAt(at) !== opener + TO_CLOSER) return undefined;
  return values && mayRepeat(ids) ? undefined : { ids, values, start, end: at + 1 };
}

/** Up to this many ids, comparing each pair is faster than making a set. */
const MAX_COMPARED = 8;

/** Many ids are compared by their hashes, since a set of the ids themselves would intern them. */
function mayRepeat(ids: string[]): boolean {
  if (ids.length <= MAX_COMPARED) return ids.some((id, at) => ids.indexOf(id) < at);
  const hashes = new Set<number>();
  for (const id of ids) hashes.add(hashOf([id]) & 0x3fff_ffff);
  return hashes.size < ids.length;
}

function pastSpace(json: string, at: number): number {
  return json.charCodeAt(at) === SPACE ? at + 1 : at;
}
