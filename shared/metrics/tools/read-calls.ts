/** Reads the tool calls in a row's column, from any supported format. */
import { unpackCell } from "../../dataset/rows/cell.ts";
import type { Row } from "../../dataset/rows/row.ts";
import { type Call, callOf, decoded, listedCalls, listIn } from "../../messages/calls.ts";
import { RowFailure } from "../../util/errors.ts";
import { type Cells, isObject, parseExact } from "../../util/json.ts";
import { canonical } from "./canonical.ts";

export interface ToolCall {
  name: string | undefined;
  parameters: Readonly<Record<string, unknown>>;
  /** The same for calls with equal names and inputs. Undefined for a broken call, which equals no other. */
  identity: string | undefined;
}

const BROKEN: ToolCall = { name: undefined, parameters: {}, identity: undefined };
/** How deep to search for calls. No API's reply nests them nearly this deep. */
const MAX_WRAPPERS = 16;

/** The calls in a cell, in order; undefined if it is neither calls nor a message that could hold some. */
export function readCalls(cell: unknown): ToolCall[] | undefined {
  return callsIn(decoded(cell), 0);
}

/** Whether a reference cell holds well-formed calls, or says outright that none is expected. */
export function looksLikeToolCalls(value: unknown): boolean {
  const cell = unpackCell(value, parseExact);
  const calls = callsIn(cell, 0);
  if (calls === undefined) return false;
  if (calls.length === 0) return isObject(cell) && listIn(cell) != null;
  return calls.every((call) => call.identity !== undefined);
}

function callsIn(value: unknown, depth: number): ToolCall[] | undefined {
  if (depth > MAX_WRAPPERS) return undefined;
  if (Array.isArray(value)) return value.flatMap((item) => callsIn(item, depth + 1) ?? BROKEN);
  if (!isObject(value)) return undefined;
  if (isToolResult(value)) return [];

  const listed = listIn(value);
  if (listed != null && listed !== "") {
    const calls = listedCalls(value);
    if (calls?.length !== 0) return calls?.map(comparable);
  }

  const call = callOf(value);
  if (call !== undefined) return [comparable(call)];

  // Choices and candidates are alternatives, not steps, so only the first is the answer.
  const alternatives = value.choices ?? value.candidates;
  if (Array.isArray(alternatives)) return callsIn(alternatives.slice(0, 1), depth + 1);

  const inner = value.message ?? value.messages ?? value.parts ?? value.output ?? value.content;
  if (Array.isArray(inner)) return inner.flatMap((part) => callsIn(part, depth + 1) ?? []);
  return callsIn(inner, depth + 1) ?? (listed != null || isMessage(value) ? [] : undefined);
}

/** A tool's result is never searched for calls, even if it looks like one. */
function isToolResult({ role, type }: Cells): boolean {
  return (
    role === "tool" || role === "function" || (typeof type === "string" && /_(output|result)$/.test(type))
  );
}

/** True for a message, which may validly hold no calls. `{}` counts, since Vertex writes an empty trajectory so. */
function isMessage(value: Cells): boolean {
  if (typeof value.type === "string" && /^reasoning$|_call$/.test(value.type)) return true;
  const marks = ["role", "content", "text", "functionResponse", "function_response"];
  return marks.some((key) => key in value) || Object.keys(value).length === 0;
}

/** A function's arguments must be an object. Some servers send an empty string for none. */
function comparable({ name, arguments: given, freeform }: Call): ToolCall {
  if (typeof name !== "string" || name === "") return BROKEN;
  const input = given === "" ? {} : (decoded(given) ?? given);
  return {
    name,
    parameters: isObject(input) ? input : {},
    identity: freeform || isObject(input) ? canonical([name, input]) : undefined,
  };
}

// The latest row's calls, by column. All metrics score one row before the next, so one row is enough to cache.
const lastRead = new Map<string, { row: Row; calls: ToolCall[] | undefined }>();

/** The calls that a column holds; undefined if it is unreadable. */
export function callsOf(row: Row, column: string): readonly ToolCall[] | undefined {
  const last = lastRead.get(column);
  if (last?.row === row) return last.calls;
  const cell = row.exact(column);
  // Python's notation is accepted only in CSV, where pandas writes it. Anywhere else it is the model's mistake.
  const calls = readCalls(row.origin?.textCells ? unpackCell(cell, parseExact) : cell);
  lastRead.set(column, { row, calls });
  return calls;
}

/** The reference's calls. Unreadable ones are the dataset's mistake, so they fail the row instead of scoring 0. */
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
