/** Refuses a table that was saved column by column, as pandas' `to_json` does by default. */
import { Refusal } from "../../util/errors.ts";
import { isObject } from "../../util/json.ts";
import type { Row } from "../rows/row.ts";

/** Such a file would otherwise be read as a single row. */
export function requireRowLayout(rows: Row[]): void {
  if (rows.length !== 1) return;
  const { cells } = rows[0]!;
  const values = Object.values(cells);
  const isIndexed = values.length > 0 && values.every(isKeyedByNumber);
  const isListed =
    values.every(Array.isArray) && isTexts(cells.response ?? cells.prediction ?? cells.columns);
  if (isIndexed || isListed) {
    throw new Refusal(
      "unreadable_dataset",
      'the file holds columns, not one object for each row; in pandas, save it with to_json(orient="records")',
    );
  }
}

function isKeyedByNumber(value: unknown): boolean {
  const keys = isObject(value) ? Object.keys(value) : [];
  return keys.length > 0 && keys.every((key) => /^\d+$/.test(key));
}

function isTexts(value: unknown): boolean {
  return Array.isArray(value) && typeof value[0] === "string";
}
