/** Reads a row's `retrieved_ids` and `relevance` into the ranks and grades that every retrieval metric needs. */
import { unpackCell, unpackList } from "../../dataset/rows/cell.ts";
import type { Grades, Row } from "../../dataset/rows/row.ts";
import { RowFailure } from "../../util/errors.ts";
import { type Cells, isObject, parseExact } from "../../util/json.ts";

export const RANKING_COLUMNS = ["retrieved_ids", "relevance"];

export interface Ranking {
  retrieved: number;
  /** The retrieved ids with a grade above 0, best first. A rank counts from 1. */
  hits: { rank: number; grade: number }[];
  /** Every grade above 0, retrieved or not, highest first. */
  ideal: number[];
  /** False if `relevance` is a list of ids, each of which has the grade 1. */
  isGraded: boolean;
}

/** All computed metrics score one row before the next, so the last row is all that needs to be remembered. */
let last: { row: Row; ranking: Ranking | undefined } | undefined;

/** Undefined if the row has no judgements at all. */
export function rankingOf(row: Row): Ranking | undefined {
  if (last?.row !== row) last = { row, ranking: readRanking(row) };
  return last.ranking;
}

/** A filter on the relevant ids' last characters. It rules out most ids at a quarter of the cost of hashing them. */
const usedBuckets = new Uint8Array(1024);

function bucketOf(id: string): number {
  let hash = 0;
  for (let at = Math.max(0, id.length - 3); at < id.length; at++) hash = hash * 11 + id.charCodeAt(at);
  return hash % usedBuckets.length;
}

function readRanking(row: Row): Ranking | undefined {
  const ids = structured(row, "retrieved_ids");
  if (!Array.isArray(ids)) throw new RowFailure("wrong_type", "retrieved_ids is not a list of ids");
  const relevance = row.grades ?? structured(row, "relevance");
  const isGraded = !Array.isArray(relevance);
  const grades = row.grades ?? (isObject(relevance) ? gradesOf(relevance) : listedGrades(relevance, ids));
  if (!grades) return undefined;

  const ideal: number[] = [];
  usedBuckets.fill(0);
  for (let i = 0; i < grades.ids.length; i++) {
    if (grades.values[i]! <= 0) continue;
    ideal.push(grades.values[i]!);
    usedBuckets[bucketOf(grades.ids[i]!)] = 1;
  }
  ideal.sort((a, b) => b - a);

  const hits: Ranking["hits"] = [];
  const placeOf = placesIn(grades.ids);
  const unseen = grades.values.slice();
  for (let i = 0; i < ids.length; i++) {
    const id = idText(ids[i], "retrieved_ids");
    const place = usedBuckets[bucketOf(id)] ? placeOf(id) : -1;
    if (place < 0 || unseen[place]! <= 0) continue;
    hits.push({ rank: i + 1, grade: unseen[place]! });
    // Two chunks of one document may have the same id. If both counted, recall could pass 1.
    unseen[place] = 0;
  }
  return { retrieved: ids.length, hits, ideal, isGraded };
}

/** Up to this many ids, a search through them is faster than making a map. */
const MAX_SEARCHED = 32;

/** Returns the function that gives an id's index, or -1. */
function placesIn(ids: string[]): (id: string) => number {
  if (ids.length <= MAX_SEARCHED) return (id) => ids.indexOf(id);
  const places = new Map(ids.map((id, i) => [id, i]));
  return (id) => places.get(id) ?? -1;
}

/** The column's value, parsed if it is written as text, and with every digit of its ids. */
function structured(row: Row, column: string): unknown {
  const value = row.origin?.plainNumbers ? row.require(column) : row.exact(column);
  if (typeof value !== "string") return value;
  if (value === "") throw new RowFailure("missing_column", column);
  const parsed = unpackCell(value, parseExact);
  return parsed === value ? unquotedIds(value) : parsed;
}

/** A list as NumPy or a SQL engine prints it. Undefined if an item could be several ids, or an id with its grade. */
function unquotedIds(text: string): unknown[] | undefined {
  if (/^\[[\d\s]+\]$/.test(text)) return text.match(/\d+/g)!;
  const items = unpackList(text, parseExact);
  const unclear = text.trimStart().startsWith("{") ? /[\s=:]/ : /\s|^\.{3}$/;
  return Array.isArray(items) && !items.some((item) => unclear.test(String(item))) ? items : undefined;
}

function gradesOf(relevance: Cells): Grades | undefined {
  const grades: Grades = { ids: [], values: [] };
  for (const id of Object.keys(relevance)) {
    const grade = relevance[id];
    // Parquet gives every row the keys of all rows, with null for those that it lacked.
    if (grade === null) continue;
    if (typeof grade !== "number" || !Number.isFinite(grade))
      throw new RowFailure("wrong_type", "relevance has a grade that is not a number");
    grades.ids.push(id);
    grades.values.push(grade);
  }
  return grades.ids.length > 0 ? grades : undefined;
}

function listedGrades(ids: unknown, retrieved: unknown[]): Grades | undefined {
  const expected = "a list of ids, or an object from id to grade";
  // A lone value may be several ids, or a rating. Read as one id, it would match nothing and score 0.
  if (!Array.isArray(ids)) throw new RowFailure("wrong_type", `relevance must be ${expected}`);
  if (ids.length === 0) return undefined;
  if (looksLikeGrades(ids, retrieved))
    throw new RowFailure("wrong_type", `relevance looks like a grade for each rank; it must be ${expected}`);
  const distinct = [...new Set(ids.map((id) => idText(id, "relevance")))];
  return { ids: distinct, values: distinct.map(() => 1) };
}

/** True of `[1, 0, 1]` beside three retrieved ids: small numbers that repeat, or where the ids are no numbers. */
function looksLikeGrades(list: unknown[], retrieved: unknown[]): boolean {
  return (
    list.length === retrieved.length &&
    list.every((item) => (typeof item === "number" ? item < 10 : /^\d$/.test(String(item)))) &&
    (new Set(list).size < list.length || retrieved.every((id) => Number.isNaN(Number(id))))
  );
}

function idText(value: unknown, column: string): string {
  if (typeof value === "string") return value;
  if (typeof value === "number" || typeof value === "bigint") return String(value);
  throw new RowFailure("wrong_type", `${column} has an id that is neither text nor a number`);
}
