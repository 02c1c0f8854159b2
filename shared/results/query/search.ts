/** Finds the rows that have a text in one of their values, ignoring case. It searches the bytes and parses few rows. */
import { parseAsWritten } from "../../util/json.ts";
import { wholeLines } from "../rows.ts";
import type { TableIndex } from "./table-index.ts";

/** What follows a match that is part of a key. */
const REST_OF_KEY = String.raw`(?:[^"\\\n]|\\.){0,200}"\s*:`;
/** A text with one of these may match JSON's own syntax, so its rows are parsed to be sure. */
const SYNTAX = /[",:{}[\]\\]|^\s*$/;
/** The start of an escape that a match lies within. */
const WITHIN_ESCAPE = /(?<!\\)(?:\\\\)*\\(?:u[\da-f]{0,3})?$/i;
const LOOK_BEHIND = 32;

/** For each row, 1 if it has the text and 0 if not. */
export async function search(index: TableIndex, text: string): Promise<Float64Array> {
  const starts = await index.starts();
  const found = new Float64Array(starts.length);
  // Without the `i` flag, which would also fold the bytes of other characters.
  const pattern = new RegExp(`${Array.from(text, spellingsOf).join("")}(?!${REST_OF_KEY})`, "g");
  const exact = SYNTAX.test(text) && new RegExp(RegExp.escape(text), "iu");
  let offset = 0;
  let row = -1;
  for await (const data of wholeLines(index.table.read())) {
    const bytes = data.toString("latin1");
    for (let match; (match = pattern.exec(bytes));) {
      const at = match.index;
      pattern.lastIndex = at + 1;
      const before = bytes.slice(Math.max(0, at - LOOK_BEHIND), at);
      if (!exact && before.includes("\\") && WITHIN_ESCAPE.test(before)) continue;
      const [start, end] = [bytes.lastIndexOf("\n", at) + 1, bytes.indexOf("\n", at)];
      pattern.lastIndex = end + 1;
      if (bytes[start] !== "{") continue;
      while (starts[row + 1]! <= offset + at) row++;
      if (!exact || holds(parseAsWritten(data.toString("utf8", start, end).replace(/,\r?$/, "")), exact))
        found[row] = 1;
    }
    offset += data.length;
  }
  return found;
}

/** A pattern for every way that JSON writes a character in either case, as bytes. */
function spellingsOf(character: string): string {
  const cases = [character, character.toLowerCase(), character.toUpperCase()];
  if (/[a-z\d ]/i.test(character)) return `[${cases.join("")}]`;
  const spellings = cases.flatMap((one) => {
    const units = one.split("").map((unit) => unit.charCodeAt(0).toString(16).padStart(4, "0"));
    return [
      Buffer.from(JSON.stringify(one).slice(1, -1)).toString("latin1"),
      units.map((hex) => `\\u${hex}`).join(""),
      units.map((hex) => `\\u${hex.toUpperCase()}`).join(""),
      ...(one === "/" ? ["\\/"] : []),
    ];
  });
  return `(?:${Array.from(new Set(spellings), (spelling) => RegExp.escape(spelling)).join("|")})`;
}

function holds(value: unknown, pattern: RegExp): boolean {
  if (typeof value === "string") return pattern.test(value);
  return typeof value === "object" && Object.values(value ?? {}).some((item) => holds(item, pattern));
}
