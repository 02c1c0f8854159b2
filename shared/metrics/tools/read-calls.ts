/** Reads the tool calls in a row's column, and makes them comparable. */
import { unpackCell } from "../../dataset/rows/cell.ts";
import type { Row } from "../../dataset/rows/row.ts";
import { inputOf } from "../../messages/calls.ts";
import { callsIn, type Message, type ToolCall } from "../../messages/message.ts";
import { readMessages } from "../../messages/read.ts";
import { unknownShape } from "../../messages/readers/reader.ts";
import { markedCalls } from "../../messages/text-calls.ts";
import { splitThinking } from "../../messages/thinking.ts";
import { EmptyReply } from "../../messages/turn.ts";
import { RowFailure, unlessFailed } from "../../util/errors.ts";
import { isObject, parseExact, parseOrUndefined, stringifyExact } from "../../util/json.ts";
import { canonical } from "./canonical.ts";

export interface ComparableCall {
  name: string | undefined;
  parameters: Readonly<Record<string, unknown>>;
  /** The same for calls with equal names and inputs. Undefined for a broken call, which equals no other. */
  identity: string | undefined;
}

/** Part of the signature of every metric that compares arguments. */
export const ARGUMENT_RULES = { null_arguments: "absent" };

/** A key by which JSON in an unknown shape may be a call or a message, and not the model's answer in place of one. */
const TELLING_KEY = /"(?:\w*(?:tool|func|call|action|arg|param|input)\w*|role|type|\w*kind)"\s*:/i;

/**
 * The calls in a cell, in order. Undefined for what a model says in place of a call, such as prose or broken JSON.
 * Any other value that no reader knows fails the row.
 */
export function readCalls(cell: unknown): ComparableCall[] | undefined {
  if (typeof cell === "string") return callsInText(splitThinking(cell).answer);
  if (typeof cell !== "object") return undefined;
  const text = Array.isArray(cell) ? cell.find((item) => typeof item !== "object") : undefined;
  // In a log this would be a message, but here it may as well be a tool's name.
  if (text !== undefined) throw unknownShape("a tool call", text);
  return callsOfMessages(readMessages(cell, "assistant"));
}

/** Whether a reference cell holds well-formed calls, or says outright that none is expected. */
export function looksLikeToolCalls(value: unknown): boolean {
  const cell = unpackCell(value, parseExact);
  const calls = unlessFailed(() => readCalls(cell));
  if (calls === undefined) return false;
  if (calls.length === 0) return isObject(cell) && (cell.tool_calls ?? cell.toolCalls) != null;
  return calls.every((call) => call.identity !== undefined);
}

function callsInText(text: string): ComparableCall[] | undefined {
  const value = parseOrUndefined(text, parseExact);
  if (typeof value === "object" && value !== null)
    return TELLING_KEY.test(text) ? readCalls(value) : unlessFailed(() => readCalls(value));
  const marked = markedCalls(text);
  return marked.length > 0 ? marked.map(comparable) : undefined;
}

function callsOfMessages(messages: readonly Message[]): ComparableCall[] {
  return messages.flatMap((message) => {
    if (message.role !== "assistant") return [];
    const calls = callsIn([message]);
    if (calls.length > 0) return calls.map(comparable);
    // A server that does not parse an open model's calls leaves them in its text.
    const text = message.parts.map((part) => (part.type === "text" ? part.text : "")).join("");
    if (!/^\s*[[{]/.test(text) || text.includes("[TOOL_CALLS]")) return markedCalls(text).map(comparable);
    return unlessFailed(() => callsInText(text))?.filter(({ identity }) => identity !== undefined) ?? [];
  });
}

function comparable(call: ToolCall): ComparableCall {
  const { name } = call;
  const input = name === undefined ? undefined : inputOf(call);
  return {
    name,
    parameters: isObject(input) ? input : {},
    identity: input === undefined ? undefined : canonical([name, input]),
  };
}

// The latest row's calls, by column. All metrics score one row before the next, so one row is enough to cache.
const lastRead = new Map<string, { row: Row; calls: ComparableCall[] | undefined }>();

/** The calls that a column holds; undefined if it is prose or broken JSON. */
export function callsOf(row: Row, column: string): readonly ComparableCall[] | undefined {
  const last = lastRead.get(column);
  if (last?.row === row) return last.calls;
  const messages = row.messages(column);
  const calls = messages ? callsOfMessages(messages) : callsInCell(row, column);
  if (messages && calls?.length === 0) checkMadeNoCalls(row, column, messages);
  lastRead.set(column, { row, calls });
  return calls;
}

/** Fails the row unless these messages, which hold no call, show that none was made. */
function checkMadeNoCalls(row: Row, column: string, messages: Message[]): void {
  const failure = row.failureIn(column);
  if (failure?.code === "no_answer" && !(failure instanceof EmptyReply)) throw failure;
  if (column === "predicted_trajectory" && messages.some(({ role }) => role === "tool"))
    throw new RowFailure(
      "missing_column",
      `${column}: the log has the results of tools, but not their calls`,
    );
}

function callsInCell(row: Row, column: string): ComparableCall[] | undefined {
  const cell = row.exact(column);
  // An application writes this column, so what is wrong with it is not the model's mistake.
  const isLogged = column === "predicted_trajectory" && !row.isMapped(column);
  if (isLogged && cell === "")
    throw new RowFailure("missing_column", `${column} is empty; write [] for no calls`);
  if (isLogged && typeof cell !== "string" && typeof cell !== "object")
    throw unknownShape("a trajectory", cell);
  // Python's notation is accepted there. Anywhere else it is the model's mistake.
  const value = isLogged ? unpackCell(cell, parseExact) : cell;
  const calls = unlessFailed(() => readCalls(value));
  if (calls) return calls;
  // Such JSON is a reference that holds no calls.
  const mayBeOther = column.startsWith("reference");
  return mayBeOther && typeof value === "object" && !TELLING_KEY.test(stringifyExact(value))
    ? undefined
    : readCalls(value);
}

/** The reference's calls. Unreadable ones are the dataset's mistake, so they fail the row instead of scoring 0. */
export function expectedCallsOf(
  row: Row,
  column: string,
  calls = callsOf(row, column),
): readonly ComparableCall[] {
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
