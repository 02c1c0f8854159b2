import * as fc from "fast-check";
import { expect, test } from "vitest";
import { TableWriter } from "../../../shared/dataset/jsonl/table-writer.ts";
import { Row } from "../../../shared/dataset/rows/row.ts";
import { METRIC_COLUMNS } from "../../../shared/metrics/metric.ts";
import { RowFailure } from "../../../shared/util/errors.ts";
import { inChunks, rowOf, rowsIn } from "../helpers.ts";

function written(rows: Row[], scores = ',"m/score":1') {
  const writer = new TableWriter(0, ["m"], METRIC_COLUMNS);
  for (const row of rows) {
    writer.beginRow(row);
    writer.members(scores);
    writer.endRow();
  }
  expect(writer.length).toBe(writer.finish().length);
  return Buffer.from(writer.finish()).toString();
}

test.each([
  [
    '{"id":9007199254740993, "x":1.0,"s":"\\u00e9"} \r',
    '{"id":9007199254740993, "x":1.0,"s":"\\u00e9","m/score":1}',
  ],
  ["{ }", '{ "m/score":1}'],
  ['{"a":NaN,"b":1.0}', '{"a":null,"b":1.0,"m/score":1}'],
  ['{"a":1,"a":2.0}', '{"a":2.0,"m/score":1}'],
  ['{"a":[{"b":1,"\\u0062":2}]}', '{"a":[{"b":2}],"m/score":1}'],
  [
    '{"m/score":0,"m/reason":"old","mm/score":1.0,"__proto__":1}',
    '{"mm/score":1.0,"__proto__":1,"m/score":1}',
  ],
  ['{"m/score":0,"m/human":1,"m/explanation":"old"}', '{"m/human":1,"m/score":1}'],
  ['{"m/score":1,"m/relevant":[true],"m/sound":[true],"m/missing":0}', '{"m/score":1}'],
  ['{"m/score":0}', '{"m/score":1}'],
  ['{"a":\r1}', '{"a":1,"m/score":1}'],
  ["oops".repeat(100), `{"unreadable_line":"${"oops".repeat(50)}","m/score":1}`],
])("writes %s", async (line, json) => {
  expect(written([await rowOf(line)])).toBe(`\n${json}`);
});

test("added columns replace the row's own", async () => {
  const row = await rowOf('{"response":null,"id":1.0}');
  row.set("response", "河");
  row.set("baseline_model_response", new RowFailure("blocked", "by a filter"));
  expect(written([row], ',"m/explanation":"🌊"')).toBe(
    '\n{"id":1.0,"response":"河","baseline_model_response":null,"m/explanation":"🌊"}',
  );
});

test("a column that a custom metric writes replaces the row's own", async () => {
  const writer = new TableWriter(0, ["m"], METRIC_COLUMNS);
  writer.beginRow(await rowOf({ "m/note": "old", "m/human": 1 }), [
    { status: "scored", details: { note: "new" } },
  ]);
  expect(Buffer.from(writer.finish()).toString()).toBe('\n{"m/human":1');
});

test("writes rows that came from no file", () => {
  expect(written([new Row({ id: 2n ** 64n }), new Row({}, 1)], "")).toBe(
    '\n{"id":18446744073709551616},\n{}',
  );
});

test("the parts of any rows join into a JSON array with one row a line", async () => {
  const cells = fc.dictionary(fc.string({ unit: "binary" }), fc.jsonValue({ maxDepth: 3 }));
  const property = fc.asyncProperty(fc.array(cells), async (objects) => {
    const lines = objects.map((object) => JSON.stringify(object));
    const rows = await rowsIn(inChunks(lines.join("\n")));
    const body = written(rows.slice(0, 2)) + written(rows.slice(2));
    expect(JSON.parse(`[${body}]`)).toEqual(lines.map((line) => ({ ...JSON.parse(line), "m/score": 1 })));
    expect(body.split("\n")).toHaveLength(lines.length + 1);
  });
  await fc.assert(property, { seed: 2 });
});

test("any score is written as JSON writes it, also when it recurs or is a row's first member", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.double({ noNaN: true, noDefaultInfinity: true })), async (scores) => {
      const all = [...scores, -0.0000012345678901234567, ...scores];
      const writer = new TableWriter(0, ["a", "größe"], METRIC_COLUMNS);
      all.forEach((score, index) => {
        writer.beginRow(new Row({}, index));
        writer.score(0, score);
        writer.score(1, -score);
        writer.endRow();
      });
      const lines = all.map((score) => `\n${JSON.stringify({ "a/score": score, "größe/score": -score })}`);
      expect(Buffer.from(writer.finish()).toString()).toBe(lines.join(","));
    }),
    { seed: 1 },
  );
});
