/** Finds a column in a row's cells: by name, alias or mapped path. */
import { RowFailure } from "../../util/errors.ts";
import { type Cells, isObject } from "../../util/json.ts";
import { foldText } from "../../util/normalize.ts";
import { type Parse, unpackCell } from "./cell.ts";

/** The columns that built-in metrics and inference read by name. */
export const STANDARD_COLUMNS: readonly string[] = [
  "prompt",
  "response",
  "reference",
  "baseline_model_response",
  "source",
  "context",
  "history",
  "system_instruction",
  "predicted_trajectory",
  "reference_trajectory",
];

/** The spec's `columns`: our name for a column, and the file's name or path for it. */
export type ColumnMap = Record<string, string>;

const ALIASES = new Map([
  ["response", "prediction"],
  ["id", "custom_id"],
]);

/** The key for one of several columns that share a header. Looking up the bare header is then ambiguous. */
export function numberedHeader(header: string, place: number): string {
  return `${header} (column ${place})`;
}

export function mappedName(column: string, columns: ColumnMap | undefined): string | undefined {
  return columns !== undefined && Object.hasOwn(columns, column) ? columns[column] : undefined;
}

/** A column's value: undefined if it is absent, or a `RowFailure` if it is ambiguous. */
export function lookUp(cells: Cells, column: string, columns: ColumnMap | undefined, parse: Parse): unknown {
  const mapped = mappedName(column, columns);
  const alias = mapped === undefined ? ALIASES.get(column) : undefined;
  return atPath(cells, mapped ?? column, parse) ?? (alias && member(cells, alias));
}

/** Follows `a.b`, `a[0].b` or `a.0.b`. At each level a key that holds the dots itself wins. */
function atPath(holder: unknown, path: string, parse: Parse): unknown {
  const whole = member(holder, path);
  if (whole !== undefined || !/[.[\]]/.test(path)) return whole;
  for (const { 0: mark, index } of [...path.matchAll(/\]?[.[]|\]$/g)].reverse()) {
    const inner = member(holder, path.slice(0, index));
    if (inner === undefined) continue;
    const rest = path.slice(index + mark.length);
    return rest === "" || inner instanceof RowFailure ? inner : atPath(unpackCell(inner, parse), rest, parse);
  }
  return undefined;
}

function member(holder: unknown, name: string): unknown {
  if (Array.isArray(holder)) return /^-?\d+$/.test(name) ? present(holder.at(Number(name))) : undefined;
  if (!isObject(holder)) return undefined;
  if (Object.hasOwn(holder, name)) return present(holder[name]);

  const wanted = foldText(name.trim(), true);
  // Skip keys that are too short to match: folding is slow, and most rows are asked for some column that they lack.
  const shortest = Math.min(wanted.length, name.trim().length);
  const keys = Object.keys(holder).filter((key) => key.length >= shortest && headerOf(key) === wanted);
  if (keys.length <= 1) return keys[0] === undefined ? undefined : present(holder[keys[0]]);
  const choices = keys.slice(0, 3).map((key) => JSON.stringify(key));
  return new RowFailure(
    "ambiguous_column",
    `${name} could be ${choices.join(" or ")}; choose one in \`columns\``,
  );
}

/** The key without the number that `numberedHeader` gave it, folded. */
function headerOf(key: string): string {
  return foldText((key.endsWith(")") ? key.replace(/ \(column \d+\)$/, "") : key).trim(), true);
}

function present(value: unknown): unknown {
  return value === null || Number.isNaN(value) ? undefined : value;
}
