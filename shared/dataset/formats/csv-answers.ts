/** Decides from a CSV file's first rows what a reference in brackets stands for. */
import { unlessFailed } from "../../util/errors.ts";
import { holdsList, isBracketed, unpackCell, unpackList } from "../rows/cell.ts";
import type { Row } from "../rows/row.ts";
import type { Answers } from "../rows/text-cells.ts";

/** The rows are unconverted. Decided for each row, the response `a` would fully match the answer `["a", "b"]`. */
export function answersIn(rows: Row[]): Answers {
  const valuesOf = (column: string): unknown[] => rows.map((row) => unlessFailed(() => row.get(column)));
  const responses = valuesOf("response").filter((value) => value !== undefined);
  const references = valuesOf("reference").filter((value) => value !== undefined && value !== "");
  return {
    areLists: responses.some(holdsList) && responses.filter(holdsList).length >= responses.length / 2,
    areAbsent: responses.every((response) => response === ""),
    hasSqlLists:
      references.every(isBracketed) &&
      references.some(isSqlList) &&
      !responses.some(mayRepeatOne(references)),
  };
}

/** A single `[word]` may be a label, and `[1, 2]` an interval, so neither shows that a column holds lists. */
function isSqlList(text: unknown): boolean {
  const items = unpackList(text, JSON.parse);
  return unpackCell(text, JSON.parse) === text && Array.isArray(items) && items.length > 1;
}

/** A response that is in brackets, or quotes a reference whole, shows that the brackets are part of the answer. */
function mayRepeatOne(references: unknown[]): (response: unknown) => boolean {
  const known = new Set(references);
  return (response) =>
    typeof response === "string" &&
    (isBracketed(response) || (response.match(/[[{][^[\]{}]*[\]}]/g) ?? []).some((part) => known.has(part)));
}
