import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { rowsOf } from "../helpers.ts";

// Written by pyarrow 27: types.parquet with snappy in two row groups, long.parquet with zstd in one.
const fixture = (name: string) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url));

test("keeps every value's digits", async () => {
  const rows = await rowsOf("part-00000", fixture("types.parquet"));
  expect(rows.map((row) => row.origin!.json)).toEqual([
    '{"id":9007199254740993,"response":"ebb","reference":["ebb","low tide"],"call":{"name":"open","gate":4611686018427387905},"amount":12345678901234567890.10,"weight":0.1,"day":"2024-02-29","at":"2024-02-29T01:02:03.456789Z"}',
    '{"id":9007199254740992,"response":"河水","reference":["河水"],"call":null,"amount":-0.05,"weight":null,"day":null,"at":null}',
    '{"id":-1,"response":null,"reference":[],"call":{"name":"shut","gate":1},"amount":null,"weight":null,"day":null,"at":null}',
  ]);
});

test("a row group that is read in chunks loses no row and repeats none", async () => {
  const rows = await rowsOf("long.parquet", fixture("long.parquet"));
  expect(rows).toHaveLength(70_000);
  const misread = rows.filter(
    ({ cells }, at) => cells.id !== at || cells.response !== (at % 11 ? `r${at % 7}` : null),
  );
  expect(misread).toEqual([]);
});
