/** Follows a column's name or path, such as `output.choices[0].text` or `chunks[*].text`, into a row's cells. */
import { RowFailure } from "../../util/errors.ts";
import { isObject } from "../../util/json.ts";
import { foldText } from "../../util/normalize.ts";
import { type Parse, unpackCell, unpackList } from "./cell.ts";

/** The step that stands for every item of a list. */
export const EVERY_ITEM = "*";

/** The key for one of several columns that share a header. Looking up the bare header is then ambiguous. */
export function numberedHeader(header: string, place: number): string {
  return `${header} (column ${place})`;
}

/** Follows `a.b`, `a[0].b`, `a.0.b` or `a[*].b`. At each level a key that holds the dots itself wins. */
export function atPath(holder: unknown, path: string, parse: Parse): unknown {
  if (Array.isArray(holder) && path.startsWith(EVERY_ITEM)) return inEveryItem(holder, path, parse);
  const whole = member(holder, path);
  if (whole !== undefined || !/[.[\]]/.test(path)) return whole;
  for (const { 0: mark, index } of [...path.matchAll(/\]?[.[]|\]$/g)].reverse()) {
    const inner = member(holder, path.slice(0, index));
    if (inner === undefined) continue;
    const rest = path.slice(index + mark.length);
    if (rest === "" || inner instanceof RowFailure) return inner;
    return atPath((rest.startsWith(EVERY_ITEM) ? unpackList : unpackCell)(inner, parse), rest, parse);
  }
  return undefined;
}

/**
 * One flat list of what the items hold at the rest of the path. It is absent, not empty, if there are items and none
 * holds anything, so that a misspelt key is noticed.
 */
function inEveryItem(items: unknown[], path: string, parse: Parse): unknown {
  const rest = path.replace(/^\*\]?[.[]?/, "");
  const unpack = rest.startsWith(EVERY_ITEM) ? unpackList : unpackCell;
  const found = items
    .map((item) => (rest === "" ? present(item) : atPath(unpack(item, parse), rest, parse)))
    .filter((value) => value !== undefined);
  if (found.length === 0 && items.length > 0) return undefined;
  return found.find((value) => value instanceof RowFailure) ?? found.flat(rest === "" ? 0 : 1);
}

/** An item by its index, or a value by its key. Failing an exact match, case and surrounding spaces are ignored. */
export function member(holder: unknown, name: string): unknown {
  if (Array.isArray(holder)) return /^-?\d+$/.test(name) ? present(holder.at(Number(name))) : undefined;
  if (!isObject(holder)) return undefined;
  if (Object.hasOwn(holder, name)) return present(holder[name]);

  const wanted = folded(name);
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
export function headerOf(key: string): string {
  return folded(key.endsWith(")") ? key.replace(/ \(column \d+\)$/, "") : key);
}

const FOLDED = { names: 1000, length: 100 };
const foldedNames = new Map<string, string>();

/** Cached, because a row with a log is asked for a dozen columns that it lacks, and each time all its keys are folded. */
function folded(name: string): string {
  let known = foldedNames.get(name);
  if (known !== undefined) return known;
  known = foldText(name.trim(), true);
  if (foldedNames.size === FOLDED.names) foldedNames.clear();
  if (name.length <= FOLDED.length) foldedNames.set(name, known);
  return known;
}

function present(value: unknown): unknown {
  return value === null || Number.isNaN(value) ? undefined : value;
}

/** A `columns` entry as a spec would have it, for messages. Paths are quoted, since YAML reads brackets as a list. */
export function columnsLine(entries: [column: string, path: string][]): string {
  const isBare = (path: string): boolean =>
    /^[a-z_][\w.]*$/i.test(path) && !/^(null|true|false)$/i.test(path);
  const written = entries.map(([column, path]) => `${column}: ${isBare(path) ? path : JSON.stringify(path)}`);
  return `\`columns: { ${written.join(", ")} }\``;
}
