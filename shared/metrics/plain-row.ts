import { STANDARD_COLUMNS } from "../dataset/rows/lookup.ts";
import type { Row } from "../dataset/rows/row.ts";
import { type Cells, parseExact } from "../util/json.ts";

/**
 * A copy of the row for the user's own code: the file's columns, and the standard, `named` and generated
 * ones as they resolve. A failed column fails the row here, since that code might score its absence.
 */
export function plainRow(row: Row, named: readonly string[]): Record<string, unknown> {
  const ours = [...STANDARD_COLUMNS, ...named, ...(row.added?.keys() ?? [])]
    .filter((column) => row.has(column))
    .map((column) => [column, row.exact(column)] as const);
  // Rounded, a long id would stand for another row.
  const cells = row.origin?.plainNumbers === false ? (parseExact(row.origin.json) as Cells) : row.cells;
  return structuredClone({ ...cells, ...Object.fromEntries(ours) });
}
