/** Copies a row into a plain object for the user's own code. */
import { STANDARD_COLUMNS } from "../dataset/rows/lookup.ts";
import type { Row } from "../dataset/rows/row.ts";
import { type Cells, parseExact } from "../util/json.ts";

/**
 * The copy has the file's columns, plus the standard, `named` and generated ones. A column that failed fails the
 * row here, since the user's code might otherwise score it as missing.
 */
export function plainRow(row: Row, named: readonly string[]): Record<string, unknown> {
  const ours = [...STANDARD_COLUMNS, ...named, ...(row.added?.keys() ?? [])]
    .filter((column) => row.has(column))
    .map((column) => [column, row.exact(column)] as const);
  // Long integers become bigints, since a rounded id could be another row's.
  const cells = row.origin?.plainNumbers === false ? (parseExact(row.origin.json) as Cells) : row.cells;
  return structuredClone({ ...cells, ...Object.fromEntries(ours) });
}
