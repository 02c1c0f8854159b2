import { expect, test } from "vitest";
import { jsonl, workspace } from "../../support/workspace.ts";
import { rowFailure, score, thrownBy } from "../scoring.ts";

const match = (response: unknown, reference: unknown, options = {}) =>
  score("json_match", { response, reference }, options);

test.each([
  [{ b: "x}", a: 1, extra: 0 }, 1],
  ['{"a": 1.0, "b": "x}"}', 1],
  ['Here:\n```json\n{"a": 1, "b": "x}"}\n```', 1],
  ['For {name}, I found {"a": 1, "b": "x}"} in [1]. Use {} if empty.', 1],
  ['{"a": "1", "b": "x}"}', 0.5],
  ['{"a": 1}', 0.5],
  ['{"wrapper": {"a": 1, "b": "x}"}, "more": ', 0],
  ["I found nothing.", 0],
])("%j scores %d", (response, expected) => expect(match(response, { a: 1, b: "x}" })).toBe(expected));

test.each([
  [{ role: "admin", name: "Ada" }],
  [{ type: "invoice", text: "Paid" }],
  [{ title: "Hello", content: "World" }],
  [{ error: "E12", message: "Disk full" }],
  [[{ name: "Ada" }, { name: "Bo" }]],
  [["a", "b"]],
])("%j equals itself, though it has keys that messages have too", (value) => {
  expect(match(value, value)).toBe(1);
  expect(match(JSON.stringify(value), JSON.stringify(value))).toBe(1);
});

test("lists of objects are compared in order, and an item too many costs a field", () => {
  const reference = { items: [{ sku: "a", n: 1 }], tags: ["x", "y"] };
  expect(match({ items: [{ sku: "a", n: 1 }, { sku: "b" }], tags: ["x", "y"] }, reference)).toBe(3 / 4);
  expect(match({ items: [{ sku: "a", n: 2 }], tags: ["y", "x"] }, reference)).toBe(1 / 3);
  expect(match({ items: [{ sku: "a", n: 2 }] }, reference, { ignore: ["items[*].n", "tags"] })).toBe(1);
});

test("the nulls with which Parquet fills an object change no score", () => {
  const filled = { a: 1, b: 2, c: null, items: [{ x: 1, y: null }] };
  expect(match('{"a": 1, "b": 3, "items": [{"x": 1}]}', filled)).toBe(2 / 3);
  expect(match({ ...filled, b: 3 }, filled)).toBe(2 / 3);
});

test("a value where the reference has null is wrong", () => {
  expect(match({ a: 1, b: "invented" }, { a: 1, b: null })).toBe(0.5);
  expect(match({}, { a: null })).toBe(1);
  expect(match({ a: null }, { a: null })).toBe(1);
  expect(match("No idea.", { a: null })).toBe(0);
});

test("long integers keep their digits", () => {
  expect(match('{"id": 9007199254740993}', '{"id": 9007199254740992}')).toBe(0);
});

test("trim and ignore_case loosen texts", () => {
  expect(match({ a: " OSLO" }, { a: "Oslo" })).toBe(0);
  expect(match({ a: " OSLO" }, { a: "Oslo" }, { trim: true, ignore_case: true })).toBe(1);
});

test("a reference that is no JSON fails, and one with all fields ignored has no score", () => {
  expect(thrownBy(() => match({ a: 1 }, "{a"))).toMatchObject(rowFailure("bad_reference"));
  expect(match({ id: 1 }, { id: 2 }, { ignore: ["id"] })).toBe("not_applicable");
});

test("a run gives each field's accuracy, the least accurate first", async () => {
  const { write, evaluate } = workspace();
  const reference = { city: "Oslo", zip: "0150" };
  const responses = [reference, { city: "Oslo", zip: 150 }, "Sorry."];
  const { result } = await evaluate([
    write("a.jsonl", jsonl(responses.map((response) => ({ response, reference })))),
  ]);
  expect(result.summary_metrics).toMatchObject({
    "json_match/mean": 0.5,
    "json_match/all_fields": 1 / 3,
    "json_match/no_answer": 1 / 3,
  });
  expect(result.statistics.json_match.per_field).toEqual([
    { field: "zip", accuracy: 1 / 3, support: 3 },
    { field: "city", accuracy: 2 / 3, support: 3 },
  ]);
  expect(result.metrics_table[1]["json_match/wrong_fields"]).toEqual(["zip"]);
});

test("structured output through a tool call is scored on the call's arguments", () => {
  const call = {
    id: "1",
    type: "function",
    function: { name: "final_result", arguments: '{"a": 1, "b": null, "c": 2}' },
  };
  const message = { role: "assistant", content: null, tool_calls: [call] };
  expect(match(message, { a: 1, b: null, c: 2, d: 3 })).toBe(2 / 3);
  expect(match(message, message)).toBe(1);
});
