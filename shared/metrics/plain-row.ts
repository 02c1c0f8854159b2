/** Copies a row into a plain object for the user's own code. */
import { STANDARD_COLUMNS } from "../dataset/rows/lookup.ts";
import type { Row } from "../dataset/rows/row.ts";
import { type Cells, parseExact } from "../util/json.ts";

/**
 * The copy has the file's columns, plus the standard, `named` and generated ones. A column that failed fails the
 * row here, since the user's code might otherwise score it as missing. But the code may know a shape that no reader
 * does, so such a column keeps the file's cell or, if it would come from a log, fails the row once it is read.
 */
export function plainRow(row: Row, named: readonly string[]): Record<string, unknown> {
  const present = [...STANDARD_COLUMNS, ...named, ...(row.added?.keys() ?? [])].filter((column) =>
    row.has(column),
  );
  const unknown = present.filter(
    (column) => !row.added?.has(column) && row.failureIn(column)?.code === "unknown_shape",
  );
  const ours = present
    .filter((column) => !unknown.includes(column))
    .map((column) => [column, row.exact(column)] as const);
  // Long integers become bigints, since a rounded id could be another row's.
  const cells = row.origin?.plainNumbers === false ? (parseExact(row.origin.json) as Cells) : row.cells;
  const copy = structuredClone({ ...cells, ...Object.fromEntries(ours) });
  for (const column of unknown.filter((name) => copy[name] == null || row.isMapped(name)))
    Object.defineProperty(copy, column, { get: () => row.get(column), enumerable: false });
  return copy;
}
