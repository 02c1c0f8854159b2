import { expect, test } from "vitest";
import { parseRankingLine } from "../../../shared/dataset/jsonl/ranking-line.ts";
import { Row } from "../../../shared/dataset/rows/row.ts";

function rowOf(json: string, columns?: Record<string, string>) {
  const parsed = parseRankingLine(json);
  const origin = { line: 1, json, data: undefined, start: 0, end: 0, plainNumbers: true, failure: undefined };
  return parsed && new Row(parsed.cells, 0, columns, { ...origin, grades: parsed.grades });
}

const LINES = [
  '{"id":"q","retrieved_ids":["a","é 7",""],"relevance":{"a":2,"12":0,"__proto__":1,"aa":3}}',
  '{"relevance": ["b", "c"], "more": {"x": [1]}, "retrieved_ids": ["a", "b"]}',
];

test.each(LINES)("%s is parsed as JSON.parse does", (line) => {
  const { cells } = rowOf(line)!;
  expect(JSON.stringify(cells)).toBe(JSON.stringify(JSON.parse(line)));
  expect(Object.getPrototypeOf(cells.relevance)).toBe(Object.getPrototypeOf(JSON.parse(line).relevance));
});

test.each([
  '{"old":{"retrieved_ids":["x"],"relevance":["x"]},"retrieved_ids":["a"],"relevance":["b"]}',
  '{"retrieved_ids":["x"],"relevance":["x"],"retrieved_ids":["a"]}',
  '{"retrieved_ids":["a"],"relevance":["b"].0}',
  '{"retrieved_ids":["a"],"relevance":{"a":2,"b":1,"a":3}}',
])("%s is left to JSON.parse", (line) => expect(parseRankingLine(line)).toBeUndefined());

test("the grades are the column's only while nothing else stands for it", () => {
  const line = '{"retrieved_ids":["a"],"relevance":{"a":2},"other":{"b":1}}';
  expect(rowOf(line)!.grades).toEqual({ ids: ["a"], values: [2] });
  expect(rowOf(line)!.get("relevance")).toEqual({ a: 2 });
  expect(rowOf(line, { judged: "relevance" })!.get("judged")).toEqual({ a: 2 });
  expect(rowOf(line, { relevance: "other" })!.grades).toBeUndefined();
  const replaced = rowOf(line)!;
  replaced.set("relevance", { c: 1 });
  expect(replaced.grades).toBeUndefined();
});

test("no edit of one character gives a result that JSON.parse would not", () => {
  let accepted = 0;
  for (const line of LINES) {
    for (let at = 0; at <= line.length; at++) {
      for (const mark of ["", ...'"\\,:[]{} \t01.e-'.split("")]) {
        for (const removed of [0, 1]) {
          const edited = line.slice(0, at) + mark + line.slice(at + removed);
          const cells = rowOf(edited)?.cells;
          if (!cells) continue;
          accepted++;
          expect(JSON.stringify(cells)).toBe(JSON.stringify(JSON.parse(edited)));
        }
      }
    }
  }
  expect(accepted).toBeGreaterThan(100);
});
