/** Reads a tool call's input, and matches results with their calls. */
import { isObject, parseExact, parseOrUndefined } from "../util/json.ts";
import { MAX_NESTING } from "../util/limits.ts";
import type { Message, ToolCall, ToolResult } from "./message.ts";

/**
 * The arguments as a value with sorted keys, or undefined if they are malformed or nested too deep. A null argument
 * is an absent one: strict schemas make a model write it, and Parquet fills each call with the other calls' keys.
 */
export function inputOf({ arguments: given, freeform }: ToolCall): unknown {
  // Some servers send an empty string for no arguments.
  const input =
    given === "" ? {} : typeof given === "string" ? (parseOrUndefined(given, parseExact) ?? given) : given;
  return freeform || isObject(input) ? withoutNulls(input, 1) : undefined;
}

function withoutNulls(value: unknown, depth: number): unknown {
  if (typeof value !== "object" || value === null) return value ?? null;
  if (depth === MAX_NESTING) return undefined;
  if (Array.isArray(value)) {
    const items = value.map((item) => withoutNulls(item, depth + 1));
    return items.includes(undefined) ? undefined : items;
  }
  const members: [string, unknown][] = [];
  for (const key of Object.keys(value).sort()) {
    const item = withoutNulls((value as Record<string, unknown>)[key], depth + 1);
    if (item === undefined) return undefined;
    if (item !== null) members.push([key, item]);
  }
  return Object.fromEntries(members);
}

/**
 * Each call's result. A result answers an open call of the assistant's latest message: the one with its id, else
 * with its name, else the first. Ids alone would not do, since logs repeat them, and ADK's do not match.
 */
export function pairResults(messages: readonly Message[]): Map<ToolCall, ToolResult> {
  const pairs = new Map<ToolCall, ToolResult>();
  let calls: ToolCall[] = [];
  let results: ToolResult[] = [];
  const settle = (): void => {
    for (const keyOf of PAIR_KEYS) {
      const open = Map.groupBy(calls.filter((call) => !pairs.has(call)).reverse(), keyOf);
      results = results.filter((result) => {
        const call = keyOf(result) === undefined ? undefined : open.get(keyOf(result))?.pop();
        return !(call && pairs.set(call, result));
      });
    }
    [calls, results] = [[], []];
  };
  for (const { role, parts } of messages) {
    if (role !== "tool" && calls.length + results.length > 0) settle();
    for (const part of parts) {
      if (part.type === "tool_call") calls.push(part);
      if (part.type === "tool_result") results.push(part);
    }
  }
  settle();
  return pairs;
}

const PAIR_KEYS: ((part: ToolCall | ToolResult) => string | undefined)[] = [
  ({ id }) => id,
  ({ name }) => name,
  () => "",
];
