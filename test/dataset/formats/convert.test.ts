import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { isPlainJsonl, toJsonl } from "../../../shared/dataset/formats/convert.ts";
import { splitIntoBatches, START } from "../../../shared/dataset/jsonl/batches.ts";
import { readRows } from "../../../shared/dataset/jsonl/read-rows.ts";
import { cellsOf, file, rowsIn, rowsOf } from "../helpers.ts";

import * as fc from "fast-check";

const rows = [
  { response: 'é "]},', reference: "a\\" },
  { response: "", reference: "b" },
];
const jsonl = rows.map((row) => JSON.stringify(row)).join("\n");
const csv = 'response,reference\n"é ""]},",a\\\n,b\n';
const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, "utf16le");

test.each([
  ["a.jsonl", jsonl, true],
  ["a.json", jsonl, true],
  ["part-00000", `\uFEFF\n${jsonl}`, true],
  ["a.json", `\uFEFF${JSON.stringify(rows)}`, false],
  ["a.jsonl", JSON.stringify(rows, null, 2).replaceAll("\n", "\r\n"), false],
  ["stdin", rows.map((row) => JSON.stringify(row, null, 2)).join("\n"), false],
  ["a.jsonl", jsonl.replace("\n", ",\n"), false],
  ["a.jsonl", jsonl.replace("\n", "\r"), false],
  ["a.jsonl", gzipSync(jsonl), false],
  ["a.jsonl.gz", Buffer.concat([gzipSync(jsonl.slice(0, 9)), gzipSync(jsonl.slice(9))]), false],
  ["a.jsonl.gz", jsonl, true],
  ["a.jsonl", utf16(jsonl), false],
  ["a.csv", utf16(csv).swap16(), false],
  ["a.json", JSON.stringify({ data: rows }), false],
  [
    "stdin",
    JSON.stringify({ about: { data: [{}], note: '"]}' }, examples: rows, more: [{ a: "}" }] }, null, 1),
    false,
  ],
  ["stdin", csv, false],
  ["stdin", gzipSync(`\uFEFF${csv}`), false],
])("reads the same rows from %s, case %#", async (name, content, plain) => {
  expect(await isPlainJsonl(file(name, content))).toBe(plain);
  expect(await cellsOf(name, content, 1)).toEqual(rows);
});

test("shards of any format are one dataset", async () => {
  const shards = [
    file("0", jsonl),
    file("1", ""),
    file("2.csv", csv),
    file("3", "[]"),
    file("4", gzipSync(jsonl)),
  ];
  expect((await rowsIn(toJsonl(shards))).map((row) => row.cells)).toEqual([...rows, ...rows, ...rows]);
});

test("with several files, a failure names its file and its line there, wherever a batch begins", async () => {
  const shards = [
    file("a.jsonl", `${jsonl}\n{bad`),
    file("empty", ""),
    file("b/é.jsonl", `\n7\n${jsonl}\n{`),
  ];
  for (const size of [1, 2, 100]) {
    const batches = await Array.fromAsync(
      splitIntoBatches(toJsonl(shards), START, { bytes: 20 * size, rows: size }),
    );
    const read = batches.flatMap((batch) => [...readRows(batch)]);
    expect(read.map((row) => row.index)).toEqual([0, 1, 2, 3, 4, 5, 6]);
    expect(read.flatMap((row) => row.failure?.message ?? [])).toEqual([
      "line 3 of a.jsonl is not valid JSON",
      "line 2 of b/é.jsonl is not a JSON object",
      "line 5 of b/é.jsonl is not valid JSON",
    ]);
  }
});

test.each([
  ["a.json", [{ data: rows, response: "a" }]],
  ["a.json", [{ data: rows }, { data: rows }]],
  ["a.jsonl", [{ data: rows }]],
])("rows that hold a list are not unwrapped: %s, case %#", async (name, holders) => {
  expect(await cellsOf(name, holders.map((row) => JSON.stringify(row)).join("\n"))).toEqual(holders);
});

test("a wrapped list may be long, but nothing may follow its object", async () => {
  const data = Array.from({ length: 300 }, (_, id) => ({ id, response: "x".repeat(1000) }));
  const text = JSON.stringify({ data, note: "y".repeat(100_000) });
  expect(await cellsOf("a.json", text)).toEqual(data);
  await expect(cellsOf("a.json", `${text}\n${text}`)).rejects.toThrow(/line 2: .*name the file .jsonl/);
});

const inside = async (content: string, path?: string, name = "a.json") =>
  (await rowsIn(toJsonl([file(name, content, 7)], { rows: path }))).map((row) => row.cells);

test.each([
  ["cases", { note: '"cases":[', other: { cases: [{}] }, cases: rows, after: [[]] }],
  ["cases[*]", { cases: rows }],
  ["a.größe", { a: { größe: rows } }],
  ["a.b", { "a.b": rows }],
  ["sets[1].cases", { sets: [{ cases: [{}] }, { cases: rows }] }],
  ["sets[*].cases", { sets: [{ cases: [rows[0]] }, { cases: [] }, { cases: [rows[1]] }] }],
  ["[*].cases", rows.map((row) => ({ cases: [row] }))],
  ["data", { examples: [{}], data: rows }],
])("`rows: %s` finds the rows in any layout", async (path, document) => {
  for (const indent of [0, 2])
    expect(await inside(JSON.stringify(document, null, indent), path)).toEqual(rows);
  const line = JSON.stringify(document);
  expect(await inside(`${line}\n${line}\n`, path, "a.jsonl")).toEqual([...rows, ...rows]);
});

test.each([
  ["case", '{"cases":[{}]}', /`rows: case` names no list.*`rows: cases`/],
  ["cases", '{"cases":[{}]}\n{"cases":null}', /line 2: `rows: cases` names no list/],
  ["sets[*].cases", '{"sets":[{"cases":[{}]},\n{"tests":[{}]}]}', /line 2: .*names no list/],
  ["cases", '{"cases":[{}],"more":', /never ends/],
  ["cases", `{"a":${"[".repeat(200)}`, /nested more than 100/],
  [undefined, '{"examples":[{}],"data":[{}]}', /write `rows: examples` or `rows: data`/],
])("`rows: %s` refuses %s", async (path, content, message) => {
  await expect(inside(content, path)).rejects.toThrow(message);
});

test("any JSON array keeps its rows, however it is laid out and chunked", async () => {
  const objects = fc.array(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 })), { maxLength: 4 });
  const property = fc.asyncProperty(objects, fc.nat(2), fc.nat(300), async (items, indent, shift) => {
    const text = JSON.stringify([{ pad: "x".repeat(2 ** 18 - shift) }, ...items], null, indent);
    expect((await cellsOf("a.json", text, 2 ** 18)).slice(1)).toEqual(JSON.parse(text).slice(1));
  });
  await fc.assert(property, { seed: 3 });
});

test("a bad item of an array costs one row, and is named by its line", async () => {
  const read = await rowsOf(
    "a.json",
    '[\n {\n  "id": 9007199254740993\n },\n 7,\n {\n  "id" 1\n },\n {"id": NaN},\n]',
  );
  expect(read.map((row) => [row.line, row.failure?.code ?? row.id()])).toEqual([
    [2, "9007199254740993"],
    [5, "unreadable_line"],
    [6, "unreadable_line"],
    [9, undefined],
  ]);
});

test("a list on the first line of JSONL is one bad row", async () => {
  expect(await cellsOf("a.jsonl", `[{"a":1}]\n${jsonl}`)).toEqual(["unreadable_line", ...rows]);
});

test.each([
  ["a.json", '[\n{"a":1},\n{"a":', /^a.json, line 3: .*never ends/],
  ["a.json", '[\n{"a":1}', /line 2: .*no closing \]/],
  ["a.json", '[\n{"a":"b},\n{"a":1}]', /line 2: .*no closing quote/],
  ["a.json", '[\n{"a":1},\n// note\n]', /line 3: .*comment/],
  ["a.jsonl.gz", gzipSync(jsonl).subarray(0, -5), /gzip data is damaged or cut short/],
  ["a.csv", utf16(csv).subarray(0, -1), /UTF-16 text is damaged/],
  ["a.xlsx", "PK\x03\x04\x14\0\0\0", /save a workbook as CSV/],
  ["a.yaml", "tests: []", /this is YAML/],
  ["stdin", "# Cases\n- response: a\n  reference: b\n", /this is YAML/],
  ["a.jsonl", "metrics:\n  - bleu\n", /this is YAML.*--spec/],
  ...["a.csv", "a.jsonl", "a.parquet"].map(
    (name) =>
      [
        name,
        "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n",
        /Git LFS pointer.*git lfs pull/,
      ] as const,
  ),
  ["a.csv", "\n<!DOCTYPE html>\n<html>", /web page/],
  ["a.json", "[{'response': 'a'}]", /Python's notation/],
  ["a.parquet", "PAR1\x15\x04 cut short", /not a whole Parquet file/],
])("refuses %s, case %#", async (name, content, message) => {
  await expect(cellsOf(name, content)).rejects.toMatchObject({
    code: "unreadable_dataset",
    message: expect.stringMatching(message),
  });
});

test("refuses gzip that unpacks without end", async () => {
  const member = gzipSync(Buffer.alloc(2 ** 24, "{}\n"));
  const chunks = toJsonl([file("a.jsonl.gz", Buffer.concat(Array(200).fill(member)))]);
  await expect(finished(Readable.from(chunks).resume())).rejects.toMatchObject({ code: "dataset_too_large" });
});

test.each([gzipSync(jsonl), Buffer.from("PAR1\x15\x04 and more")])(
  "a failing bucket is no refusal: %#",
  async (bytes) => {
    const outage = new Error("connection reset");
    async function* read(range?: object) {
      if (!range) yield Buffer.concat([bytes, bytes[0] === 0x1f ? Buffer.alloc(0) : Buffer.alloc(2 ** 18)]);
      throw outage;
    }
    await expect(rowsIn(toJsonl([{ name: "a", size: 2 ** 20, read }]))).rejects.toBe(outage);
  },
);
