/** Finds a column in a row's cells: by name, alias or mapped path. */
import type { Cells } from "../../util/json.ts";
import { aliasIn, isOverruled } from "./aliases.ts";
import type { Parse } from "./cell.ts";
import { atPath, headerOf, member } from "./path.ts";

/** The columns that built-in metrics and inference read by name. */
export const STANDARD_COLUMNS: readonly string[] = [
  "prompt",
  "response",
  "reference",
  "baseline_model_response",
  "source",
  "context",
  "history",
  "system_instruction",
  "predicted_trajectory",
  "reference_trajectory",
];

/** A column of the file that is mapped to one of these is no alias of another. */
const EXCLUSIVE_COLUMNS = ["prompt", "response", "reference", "baseline_model_response", "context"];

/** The spec's `columns`: our name for a column, and the file's name or path for it. */
export type ColumnMap = Record<string, string>;

export function mappedName(column: string, columns: ColumnMap | undefined): string | undefined {
  return columns !== undefined && Object.hasOwn(columns, column) ? columns[column] : undefined;
}

/** The name or path under which a row has a column, if it has it at all: the mapped one, its own or an alias. */
export function pathOf(cells: Cells, column: string, columns: ColumnMap | undefined): string {
  const mapped = mappedName(column, columns);
  if (mapped !== undefined) return mapped;
  // With `reference: answer`, reading `answer` as the response too would match every row.
  const isTaken = (name: string): boolean =>
    EXCLUSIVE_COLUMNS.some((other) => headerOf(mappedName(other, columns) ?? "") === headerOf(name));
  const alias = aliasIn(cells, column, isTaken);
  return alias && (member(cells, column) === undefined || isOverruled(cells, column)) ? alias : column;
}

/** A column's value: undefined if it is absent, or a `RowFailure` if it is ambiguous. */
export function lookUp(cells: Cells, column: string, columns: ColumnMap | undefined, parse: Parse): unknown {
  return atPath(cells, pathOf(cells, column, columns), parse);
}
