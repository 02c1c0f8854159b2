import { expect, test } from "vitest";
import { parseRankingLine } from "../../../shared/dataset/jsonl/ranking-line.ts";

const LINES = [
  '{"id":"q","retrieved_ids":["a","é 7",""],"relevance":{"a":2,"12":0,"__proto__":1,"a":3}}',
  '{"relevance": ["b", "c"], "more": {"x": [1]}, "retrieved_ids": ["a", "b"]}',
];

test.each(LINES)("%s is parsed as JSON.parse does", (line) => {
  const cells = parseRankingLine(line)!;
  expect(JSON.stringify(cells)).toBe(JSON.stringify(JSON.parse(line)));
  expect(Object.getPrototypeOf(cells.relevance)).toBe(Object.getPrototypeOf(JSON.parse(line).relevance));
});

test.each([
  '{"old":{"retrieved_ids":["x"],"relevance":["x"]},"retrieved_ids":["a"],"relevance":["b"]}',
  '{"retrieved_ids":["x"],"relevance":["x"],"retrieved_ids":["a"]}',
  '{"retrieved_ids":["a"],"relevance":["b"].0}',
])("%s is left to JSON.parse", (line) => expect(parseRankingLine(line)).toBeUndefined());

test("no edit of one character gives a result that JSON.parse would not", () => {
  let accepted = 0;
  for (const line of LINES) {
    for (let at = 0; at <= line.length; at++) {
      for (const mark of ["", ...'"\\,:[]{} \t01.e-'.split("")]) {
        for (const removed of [0, 1]) {
          const edited = line.slice(0, at) + mark + line.slice(at + removed);
          const cells = parseRankingLine(edited);
          if (!cells) continue;
          accepted++;
          expect(JSON.stringify(cells)).toBe(JSON.stringify(JSON.parse(edited)));
        }
      }
    }
  }
  expect(accepted).toBeGreaterThan(100);
});
