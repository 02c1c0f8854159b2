import { expect, test } from "vitest";
import { MAX_NESTING } from "../../../shared/util/limits.ts";
import { cellsOf, failureOf, rowOf, rowsOf } from "../helpers.ts";

test("NaN is missing, and never the text nan", async () => {
  const rows = await rowsOf(
    "a.jsonl",
    '{"a":1}\n{"response":"NaN \\" NaN","reference":NaN,"b":[-Infinity,Infinity]}\n{"a":3}',
  );
  expect(rows.map((row) => row.cells)).toEqual([
    { a: 1 },
    { response: 'NaN " NaN', reference: null, b: [null, null] },
    { a: 3 },
  ]);
  expect(failureOf(() => rows[1]!.texts("reference"))).toBe("missing_column: reference");
});

test("a BOM, CRLF, blank lines and no last line end change nothing", async () => {
  const content = '\uFEFF{"response":"a"}\r\n \r\n\uFEFF{"response":"b\u2028"}\r\n\n{"response":"c"}';
  expect(await cellsOf("a.jsonl", content)).toEqual([
    { response: "a" },
    { response: "b\u2028" },
    { response: "c" },
  ]);
});

const nested = (depth: number) => `{"a":${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}}`;

test.each([
  ['{"a":"cut', "unreadable_line: line 3 is not valid JSON"],
  ["[1]", "unreadable_line: line 3 is not a JSON object"],
  ["null", "unreadable_line: line 3 is not a JSON object"],
  ['{"a":"\xE9"}', "invalid_utf8: line 3 is not UTF-8; save the file as UTF-8"],
  [nested(MAX_NESTING + 1), "too_deep: line 3 is nested more than 100 levels deep"],
])("a bad line costs one row: %#", async (line, reason) => {
  const rows = await rowsOf("a.jsonl", Buffer.from(`${nested(MAX_NESTING)}\n\n${line}\n{}`, "latin1"));
  expect(rows.map((row) => row.failure !== undefined)).toEqual([false, true, false]);
  expect(failureOf(() => rows[1]!.text("response"))).toBe(reason);
});

test("the CSV rows that version 0.1.0 stored keep their lists, and their line for the table", async () => {
  const json = JSON.stringify({ response: "a", reference: "['a', 'b']" });
  const rows = await Promise.all(["\t \t", "\t\t ", "\t"].map((mark) => rowOf(mark + json)));
  expect(rows.map((row) => row.texts("reference"))).toEqual([["a", "b"], ["['a', 'b']"], ["['a', 'b']"]]);
  const { data, start, end } = rows[0]!.origin!;
  expect(data!.toString("utf8", start, end)).toBe(json);
});

test.each([
  ["```", /line 2 is a Markdown code fence/],
  ["// note", /line 2 is a comment/],
  ['{"a":1,}', /line 2 .*trailing comma/],
])("the failure of the line %s names its cause", async (line, message) => {
  expect((await rowsOf("a.jsonl", `{"a":1}\n${line}\n`))[1]!.failure!.message).toMatch(message);
});
