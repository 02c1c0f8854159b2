/** Reads the retrieved passages of a row, for the judges of retrieval-augmented generation. */
import { columnAsText } from "../../dataset/rows/column-text.ts";
import type { Row } from "../../dataset/rows/row.ts";
import { RowFailure } from "../../util/errors.ts";
import { stringifyExact } from "../../util/json.ts";

/** An empty list says that nothing was retrieved. A blank text may be a gap in the file, so it fails the row. */
export function passagesOf(row: Row): string[] {
  const whole = columnAsText(row, "context");
  const value = row.exact("context");
  const passages = Array.isArray(value)
    ? value.map((item: unknown) =>
        typeof item === "string" ? item : item == null ? "" : stringifyExact(item),
      )
    : [whole];
  if (passages.length > 0 && passages.every((passage) => passage.trim() === ""))
    throw new RowFailure("missing_column", "context is blank; write [] if nothing was retrieved");
  return passages;
}
