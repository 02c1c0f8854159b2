/** The options that say which calls of a trajectory count, and when two calls are the same. */
import { z } from "zod";
import type { Row } from "../../dataset/rows/row.ts";
import { Refusal } from "../../util/errors.ts";
import { canonical } from "./canonical.ts";
import { callsOf, type ComparableCall, expectedCallsOf } from "./read-calls.ts";

type Calls = readonly ComparableCall[];

const names = z.array(z.string().min(1));

export const matchOptions = z.strictObject({
  match: z
    .enum(["arguments", "name"])
    .default("arguments")
    .describe("Whether two calls must have the same name and arguments, or only the same name."),
  ignore_tools: names.optional().describe("Calls of these tools are left out of both trajectories."),
  ignore_arguments: z
    .union([names, z.record(z.string(), names)])
    .optional()
    .describe("Arguments that are not compared: a list for all tools, or a list under each tool's name."),
});

export type MatchOptions = z.output<typeof matchOptions>;

export interface CallReader {
  /** Has no value for an option at its default. */
  signature: Record<string, unknown>;
  /** Undefined for prose or broken JSON. */
  made(row: Row, column: string): Calls | undefined;
  expected(row: Row, column: string): Calls;
}

export function callReader({ match, ignore_tools = [], ignore_arguments = [] }: MatchOptions): CallReader {
  const everywhere = Array.isArray(ignore_arguments) ? ignore_arguments : [];
  const byTool = new Map(Array.isArray(ignore_arguments) ? [] : Object.entries(ignore_arguments));
  const ignoresArguments = everywhere.length + byTool.size > 0;
  if (match === "name" && ignoresArguments)
    throw new Refusal("bad_spec", "`match: name` compares no arguments; remove it, or `ignore_arguments`");
  if (match === "arguments" && ignore_tools.length === 0 && !ignoresArguments)
    return { signature: {}, made: callsOf, expected: expectedCallsOf };

  function identityOf({ name, parameters, identity }: ComparableCall): string | undefined {
    if (match === "name") return name;
    const ignored = byTool.get(name!) ?? everywhere;
    if (identity === undefined || !ignored.some((key) => Object.hasOwn(parameters, key))) return identity;
    return canonical([
      name,
      Object.fromEntries(Object.entries(parameters).filter(([key]) => !ignored.includes(key))),
    ]);
  }

  function made(row: Row, column: string): Calls | undefined {
    const calls = (match === "name" ? namesIn(row, column) : undefined) ?? callsOf(row, column);
    return calls
      ?.filter(({ name }) => !ignore_tools.includes(name!))
      .map((call) => ({ ...call, identity: identityOf(call) }));
  }

  const ignored = [
    ...everywhere,
    ...[...byTool].flatMap(([tool, keys]) => keys.map((key) => `${tool}(${key})`)),
  ];
  return {
    signature: {
      match: match === "name" ? match : undefined,
      ignore_tools: asSet(ignore_tools),
      ignore_arguments: asSet(ignored),
    },
    made,
    expected: (row, column) => expectedCallsOf(row, column, made(row, column)),
  };
}

function asSet(items: string[]): string[] | undefined {
  return items.length > 0 ? [...new Set(items)].toSorted() : undefined;
}

/** A trajectory that is written as a list of tools' names. */
function namesIn(row: Row, column: string): Calls | undefined {
  const listed = row.added?.has(column) ? row.added.get(column) : row.chat.read(column);
  const isName = (item: unknown): item is string => typeof item === "string" && /^[^\s{}]+$/.test(item);
  if (!Array.isArray(listed) || listed.length === 0 || !listed.every(isName)) return undefined;
  return listed.map((name) => ({ name, parameters: {}, identity: name }));
}
