import { stringify } from "csv-stringify/sync";
import { expect, test } from "vitest";
import { toJsonl } from "../../../shared/dataset/formats/convert.ts";
import { MAX_ROW_BYTES } from "../../../shared/util/limits.ts";
import { cellsOf, failureOf, file, rowsIn, rowsOf } from "../helpers.ts";

import * as fc from "fast-check";

test("a BOM, CRLF and cells of several lines", async () => {
  expect(
    await cellsOf("a.csv", '\uFEFFresponse,reference\r\nebb,ebb\r\n"high,\ntide","high,\ntide"\r\n'),
  ).toEqual([
    { response: "ebb", reference: "ebb" },
    { response: "high,\ntide", reference: "high,\ntide" },
  ]);
});

test.each(
  Object.entries({
    semicolons: "id;response\n007;à, b\n2;\n",
    tabs: "id\tresponse\n007\tà, b\n2\t",
    "a sep line": "sep=|\r\nid|response\r\n007|à, b\r\n2|\r\n",
    "empty rows": ',\n\nid,response\n,\n007,"à, b"\n \n2,""\n,\n',
    "mixed line ends": 'id,response\r\n007,"à, b"\n2,\r\r\n',
    "carriage returns": 'id,response\r007,"à, b"\r2,\r',
    "a title": 'Tide answers,\n# made today, by us\nid,response\n007,"à, b"\n2,\n',
    "empty columns": 'id,response,,\n007,"à, b",,\n2,\n',
    "a delimiter after each row": 'id,response\n007,"à, b",\n2,,\n',
    "spaces after commas": 'id, response\n007, "à, b"\n2, \n',
    "spaces after some commas": 'id, response\n007,"à, b"\n2, ""\n',
    "a code fence": '```csv\nid,response\n007,"à, b"\n2,\n```\n',
    "group names above the header": 'Case,,Model\nid,,response\n007,,"à, b"\n2,,\n',
    "a repeated header": 'id,response\n007,"à, b"\nid,response\n2,\n',
  }),
)("reads a table with %s", async (_name, content) => {
  expect(await cellsOf("a.csv", content)).toEqual([
    { id: "007", response: "à, b" },
    { id: "2", response: "" },
  ]);
});

test("a NUL in a cell does not make the file binary", async () => {
  expect(await cellsOf("a.csv", "id,response\n1,a\0")).toEqual([{ id: "1", response: "a\0" }]);
});

test("a single column is not split", async () => {
  expect(await cellsOf("a.csv", "prompt\nHello, world\nGo; now\n")).toEqual([
    { prompt: "Hello, world" },
    { prompt: "Go; now" },
  ]);
});

test("any table comes back as it was written", async () => {
  const cell = fc.string({
    unit: fc.constantFrom("a", "河", "à", '"', ",", ";", "\t", "\n", "\r\n", " ", "\\"),
    maxLength: 60,
  });
  const records = fc.array(fc.record({ id: fc.nat().map(String), response: cell, reference: cell }));
  const dialect = fc.record({
    delimiter: fc.constantFrom(",", ";", "\t"),
    record_delimiter: fc.constantFrom("\n", "\r\n"),
  });
  const property = fc.asyncProperty(records, dialect, fc.nat(300), async (rows, options, shift) => {
    // Puts the end of the first chunk somewhere among the rows.
    const all = [{ id: "0", response: "x".repeat(2 ** 18 - shift), reference: "" }, ...rows];
    const content = stringify(all, { header: true, quoted_match: /[\r\n]/, ...options });
    expect((await cellsOf("a.csv", content, 2 ** 18)).slice(1)).toEqual(
      rows.map((row) => ({ ...row, reference: row.reference || null })),
    );
  });
  await fc.assert(property, { seed: 4 });
});

test("a bad row costs that row, and is named by its line", async () => {
  const content = 'id,response\n1,"a\nb"\n2,a,b\n3\n4,"say "hi" now"\n5,"open\n6,"\xE9"\n7,"fine"\n';
  const rows = await rowsOf("in/a.csv", Buffer.from(content, "latin1"));
  expect(rows.map((row) => [row.line, row.failure?.code])).toEqual([
    [2, undefined],
    [4, "ragged_row"],
    [5, "ragged_row"],
    [6, "broken_quotes"],
    [7, "broken_quotes"],
    [8, "invalid_utf8"],
    [9, undefined],
  ]);
  expect(rows[1]!.failure!.message).toMatch(/^line 4 of a.csv /);
});

test.each([
  ["broken_quotes", '"never closed'],
  ["row_too_large", "x".repeat(MAX_ROW_BYTES)],
  ["row_too_large", `"${"x".repeat(MAX_ROW_BYTES + 200_000)}"`],
])("the rows behind one that fails as %s are read", async (code, cell) => {
  const rows = await rowsOf("a.csv", `id,response\n1,a\n2,${cell}\n3,c`);
  expect(rows.map((row) => [row.line, row.failure?.code ?? row.id()])).toEqual([
    [2, "1"],
    [3, code],
    [4, "3"],
  ]);
});

test("where the answers are lists, one member of the reference is not a right answer", async () => {
  const list = '["a", "b"]';
  const referencesOf = async (...responses: string[]) => {
    const content = stringify(
      responses.map((out) => ({ out, reference: list })),
      { header: true },
    );
    const columns = { response: "out" };
    return (await rowsIn(toJsonl([file("a.csv", content)], { columns }), columns))[0]!.texts("reference");
  };
  expect(await referencesOf("a", list, '["b"]')).toEqual([list]);
  expect(await referencesOf("a", "b", list)).toEqual(["a", "b"]);
});

const referencesIn = async (content: string) =>
  (await rowsOf("a.csv", `response,reference\n${content}`)).map((row) => row.texts("reference"));

test.each([
  ['Lyon,"[Lyon, Lyons]"\nOslo,[Oslo]\n7,"[7, 7.0]"', [["Lyon", "Lyons"], ["Oslo"], ["7", "7.0"]]],
  ['Lyon,"{Lyon,""Lyons, FR""}"\nOslo,{Oslo}', [["Lyon", "Lyons, FR"], ["Oslo"]]],
  // Labels, intervals, a column with plain texts too, and answers that have the brackets themselves.
  ["yes,[yes]\nno,[no]", [["[yes]"], ["[no]"]]],
  ['1,"[1, 2]"', [["[1, 2]"]]],
  ['a,"[a, b]"\nc,c', [["[a, b]"], ["c"]]],
  ['a,"[a, b]"\n[c],"[c, d]"', [["[a, b]"], ["[c, d]"]]],
  ['a,"[a, b]"\n"It is [c, d].","[c, d]"', [["[a, b]"], ["[c, d]"]]],
])("lists as SQL engines print them: %j", async (content, references) => {
  expect(await referencesIn(content)).toEqual(references);
});

test.each([`"['a', 'b']"`, '"[a, b]"'])(
  "a generated response decides whether %s is one answer",
  async (cell) => {
    const written = cell.slice(1, -1);
    for (const [response, references] of [
      ["a", ["a", "b"]],
      [written, [written]],
    ]) {
      const [row] = await rowsOf("a.csv", `prompt,reference\n?,${cell}`);
      row!.set("response", response);
      expect(row!.texts("reference")).toEqual(references);
    }
  },
);

test("lists and messages are converted with their digits, and other cells stay as they were written", async () => {
  const cells = {
    prompt: "[1, 2]",
    response: "{'name': 'Lyon'}",
    Ground_Truth: "['é', None]",
    retrieved_contexts: "['a'\n 'b']",
    choices: "['a', 'b']",
    reference_trajectory: "[{'tool_name': 'f', 'tool_input': {'id': 9007199254740993, 'x': 1.0}}]",
  };
  const [row] = await rowsOf("a.csv", stringify([cells], { header: true }));
  expect(row!.cells).toMatchObject({
    ...cells,
    Ground_Truth: ["é", null],
    retrieved_contexts: ["a", "b"],
    reference_trajectory: [{ tool_name: "f" }],
  });
  expect(row!.origin!.json).toContain('{"id":9007199254740993,"x":1.0}');
});

test.each([
  ["id,response,reference,cost\n1,a,b,1\nTotal,,,3", [undefined, /line 3 of a.csv is a row of totals/]],
  ["prompt,response,cost\n?,a,1\nSum:,,3", [undefined, /row of totals/]],
  ["id,response,reference,cost\n,,,USD\n1,a,b,1", [/line 2 .* units/, undefined]],
  ["id,response,reference\ntotal,,4\nsum,Total,", [undefined, undefined]],
  ["response,reference,cost\nTotal,Total,1\nsum,,", [undefined, undefined]],
])("a row of totals or units is not scored: %j", async (content, messages) => {
  const failures = (await rowsOf("a.csv", content)).map((row) => row.failure?.message);
  expect(failures).toEqual(messages.map((message) => message && expect.stringMatching(message)));
});

test("an empty reference is missing, and an empty response is not", async () => {
  const [row] = await rowsOf("a.csv", "id,response,reference\n1,,");
  expect(row!.text("response")).toBe("");
  expect(failureOf(() => row!.texts("reference"))).toBe("missing_column: reference");
});

test("TSV without quoting keeps its quotes", async () => {
  expect(await cellsOf("a.tsv", 'id\tresponse\n1\t"Go," she said\n2\t"Never\n3\tc\n')).toEqual([
    { id: "1", response: '"Go," she said' },
    { id: "2", response: '"Never' },
    { id: "3", response: "c" },
  ]);
});

test("a header that is used twice keeps both columns, and fails only who asks for it", async () => {
  const [row] = await rowsOf("a.csv", ",response,note,note,__proto__\n0,a,b,c,d\n");
  expect(Object.keys(row!.cells)).toEqual([
    "column 1",
    "response",
    "note (column 3)",
    "note (column 4)",
    "__proto__",
  ]);
  expect([row!.text("response"), row!.text("note (column 4)")]).toEqual(["a", "c"]);
  expect(failureOf(() => row!.text("note"))).toMatch(/^ambiguous_column/);
});

test.each([
  [/line 2: .* over the limit of 8 MB/, `id,response\n1,"${"x\n".repeat(MAX_ROW_BYTES)}"`],
  [/line 1: .* 16384 columns/, "a,".repeat(20_000)],
])("refuses with %s", async (message, content) => {
  await expect(cellsOf("a.csv", content)).rejects.toThrow(message);
});
