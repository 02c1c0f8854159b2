/** Exports a result's table as CSV that is safe to open in a spreadsheet. */
import Papa from "papaparse";
import type { StoredResult } from "../rows.ts";
import { MemberReader, textOf } from "./members.ts";

const FORMULA = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/;
const NUMBER = /^[-+]?\d+(\.\d+)?(e[-+]?\d+)?$/i;
/**
 * Some locales' spreadsheets start a new cell at a semicolon or a tab. They then miss the quotes around a field too, and
 * start a new row at a line break within it. A Markdown bullet is left alone unless it could call something.
 */
const INNER_FORMULA = /; *"?(?=[=+\-@＝＋－＠])|[\t\r\n] *"?(?=[=＝]|[+\-@＋－＠][^;\t\r\n]*(?:\w\(|\|))/g;
/** A terminal would obey these, as after `cat result.csv`. */
const CONTROL = /(?![\t\r\n])\p{Cc}/gu;
const OPTIONS = { quotes: (text: string): boolean => text.includes(";") || text.includes("\t") };

/** Reads the table twice, since the header must name every column. */
export async function* csv(result: StoredResult): AsyncGenerator<string> {
  const reader = new MemberReader(result);
  await reader.forEach(() => {});
  const { columns } = reader;
  yield records([columns.map(neutralized)]);
  for await (const rows of reader.rows()) {
    yield records(Array.from(rows, (row) => columns.map((_, index) => cellOf(row[index]))));
  }
}

function records(rows: string[][]): string {
  return rows.length > 0 ? `${Papa.unparse(rows, OPTIONS)}\r\n` : "";
}

function cellOf(json = "null"): string {
  return json === "null" ? "" : neutralized(textOf(json));
}

/** A leading apostrophe makes a spreadsheet show the text and not run it. Negative numbers stay numbers. */
function neutralized(text: string): string {
  const shown = text
    .replace(CONTROL, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .replace(INNER_FORMULA, "$&'");
  return FORMULA.test(shown) && !NUMBER.test(shown) ? `'${shown}` : shown;
}
