import { unpackCell } from "../../dataset/rows/cell.ts";
import type { Row } from "../../dataset/rows/row.ts";
import { RowFailure } from "../../util/errors.ts";
import { parseExact } from "../../util/json.ts";
import { readCalls, type ToolCall } from "./shapes.ts";

// All metrics score one row before the next, so the last row read is the only one worth keeping.
const lastRead = new Map<string, { row: Row; calls: ToolCall[] | undefined }>();

/** The calls that a column holds; undefined if it is unreadable. */
export function callsOf(row: Row, column: string): readonly ToolCall[] | undefined {
  const last = lastRead.get(column);
  if (last?.row === row) return last.calls;
  const cell = row.exact(column);
  // pandas saves an object to CSV in Python's notation. Anywhere else that would be the model's mistake.
  const calls = readCalls(row.origin?.textCells ? unpackCell(cell, parseExact) : cell);
  lastRead.set(column, { row, calls });
  return calls;
}

/** A fault in the expected calls is the dataset's and not the model's, so it fails the row. */
export function expectedCallsOf(row: Row, column: string): readonly ToolCall[] {
  const calls = callsOf(row, column);
  if (calls === undefined) {
    throw new RowFailure(
      "unreadable_reference",
      `${column} does not hold tool calls; write JSON such as {"tool_calls": [{"name": "f", "arguments": {}}]}`,
    );
  }
  const broken = calls.findIndex((call) => call.identity === undefined);
  if (broken >= 0) {
    throw new RowFailure(
      "unreadable_reference",
      `call ${broken + 1} of ${column} needs a name, and a JSON object as its arguments ({} for none)`,
    );
  }
  return calls;
}
