/**
 * Reads the CSV rows in a run's input as version 0.1.0 stored them: unconverted, behind a mark of white space.
 * Nothing writes these marks any more, but such a run can still be resumed or retried.
 */
import type { Cells } from "../../util/json.ts";
import { type ColumnMap, Row } from "../rows/row.ts";
import { TextCells } from "../rows/text-cells.ts";

const TEXT_CELLS = "\t \t";
/** The same, in a file whose responses are lists. */
const LIST_ANSWERS = "\t\t ";

/** The row with its cells converted, if `indent` is a mark. The table still gets the stored line, like earlier batches. */
export function convertedIfMarked(row: Row, indent: string, columns: ColumnMap | undefined): Row {
  if (row.failure || (indent !== TEXT_CELLS && indent !== LIST_ANSWERS)) return row;
  const answers = { areLists: indent === LIST_ANSWERS, areAbsent: !row.has("response") };
  const json = new TextCells(Object.keys(row.cells), columns, answers).json(row.cells);
  return new Row(JSON.parse(json) as Cells, row.index, columns, {
    ...row.origin!,
    json,
    plainNumbers: false,
    grades: undefined,
  });
}
