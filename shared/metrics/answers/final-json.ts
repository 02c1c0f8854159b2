/** Finds the JSON object or list that a response gives as its answer. */
import { unpackCell } from "../../dataset/rows/cell.ts";
import { parseExact } from "../../util/json.ts";

/** All of the response, else its last code fence that is JSON, else the longest JSON of the right kind in its prose. */
export function finalJson(response: unknown, isList: boolean): unknown {
  if (typeof response !== "string") return typeof response === "object" ? response : undefined;
  for (const text of candidates(response, isList ? "[" : "{")) {
    const value = unpackCell(text, parseExact);
    if (typeof value === "object") return value;
  }
  return undefined;
}

function* candidates(response: string, opening: string): Generator<string> {
  yield response;
  const fenced = response.split("```").filter((_, i) => i % 2 === 1);
  for (const code of fenced.reverse()) yield code.replace(/^\w+/, "");
  // The longest, since a citation such as `[1]` is JSON too. Of two alike in length, the later.
  yield* bracketed(response)
    .filter((span) => span[0] === opening)
    .reverse()
    .sort((a, b) => b.length - a.length);
}

/** The outermost spans in brackets. What is inside one that was cut off is only a part of the answer, and left out. */
function bracketed(text: string): string[] {
  const spans: string[] = [];
  for (let at = 0, start = 0, depth = 0, isQuoted = false; at < text.length; at++) {
    const mark = text[at];
    if (isQuoted) {
      if (mark === "\\") at++;
      else isQuoted = mark !== '"';
    } else if (mark === "{" || mark === "[") {
      if (depth++ === 0) start = at;
    } else if (depth > 0) {
      isQuoted = mark === '"';
      if ((mark === "}" || mark === "]") && --depth === 0) spans.push(text.slice(start, at + 1));
    }
  }
  return spans;
}
