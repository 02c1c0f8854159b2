/** Writes to the terminal safely, and lays out tables. */
import { Console } from "node:console";
import Table from "cli-table3";

/** Shows control characters as escapes, so that a dataset's text cannot drive the terminal. */
export function printable(text: string): string {
  return text.replace(
    /[^\P{Cc}\n]|\p{Bidi_Control}/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

/** Messages go to standard error, which leaves standard output to the result. */
export function printMessage(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** Keeps what the user's code logs out of the result, and lets a reader such as `head` leave early. */
export function guardOutput(): void {
  globalThis.console = new Console(process.stderr);
  process.stderr.on("error", () => {});
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
    process.exit();
  });
}

export async function flushOutput(): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) await new Promise((done) => stream.write("", done));
}

const BORDERS =
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid";

/** Columns of text without borders. `align` has an `l` or an `r` for each; the default is left. */
export function columns(rows: string[][], align = ""): string {
  const table = new Table({
    chars: { ...Object.fromEntries(BORDERS.split(" ").map((border) => [border, ""])), middle: "  " },
    style: { "padding-left": 0, "padding-right": 0, head: [], border: [] },
    colAligns: align.split("").map((side) => (side === "r" ? "right" : "left")),
  });
  for (const row of rows) table.push(row.map((cell) => printable(cell).replaceAll("\n", " ")));
  return table.toString().replace(/ +$/gm, "");
}
