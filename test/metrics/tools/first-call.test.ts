import { describe, expect, test } from "vitest";
import { rowFailure, score, thrownBy } from "../scoring.ts";

const METRICS = ["tool_call_valid", "tool_name_match", "tool_parameter_key_match", "tool_parameter_kv_match"];
const call = (args: unknown, name = "book") => ({ content: "", tool_calls: [{ name, arguments: args }] });
const scores = (response: unknown, reference: unknown) =>
  METRICS.map((name) => score(name, { response, reference }));

describe("Vertex AI's published values", () => {
  const six = {
    show: "Tides",
    hall: "East",
    town: "Mountain View CA",
    time: "7:30",
    day: "Friday",
    seats: "2",
  };
  const reference = JSON.stringify(call(six));
  const rounded = (args: object) =>
    METRICS.map((name) =>
      score(
        name,
        { response: JSON.stringify(call(args)), reference },
        name.includes("parameter") ? { round: true } : {},
      ),
    );

  test("identical", () => expect(rounded(six)).toEqual([1, 1, 1, 1]));
  test("two values differ", () =>
    expect(rounded({ ...six, hall: "West", day: "Monday" })).toEqual([1, 1, 1, 0.67]));
  test("two keys only", () => expect(rounded({ show: "Tides", hall: "East" })).toEqual([1, 1, 0.33, 0.33]));
  test("reordered, with a number for a string and changed punctuation", () => {
    const args = {
      seats: 2,
      day: "Friday",
      time: "19:30",
      town: "Mountain View, CA",
      hall: "East",
      show: "Tides",
    };
    expect(rounded(args)).toEqual([1, 1, 1, 0.5]);
  });
  test("nothing is rounded unless asked", () => {
    expect(scores(call({ show: "Tides", hall: "East" }), reference)).toEqual([1, 1, 1 / 3, 1 / 3]);
  });
});

test.each([
  ['{"id":3,"open":true}', '{"open":true,"id":3}', 1],
  ["3", "3.0", 1],
  ["0", "-0", 1],
  ["3", '"3"', 0],
  ["1", "true", 0],
  ["null", '"null"', 0],
  ["[1,2]", "[2,1]", 0],
  ["[]", "{}", 0],
  ['["a,b"]', '["a","b"]', 0],
  ['{"a":null}', "{}", 1],
  ["[null]", "[]", 0],
  ['{"__proto__":1}', '{"__proto__":2}', 0],
  ["9007199254740993", "9007199254740992", 0],
  ["[9007199254740993]", "[9007199254740993]", 1],
  ["9007199254740993", '"9007199254740993"', 0],
  ["1e21", "1000000000000000000000", 1],
])("the argument %s against %s scores %d", (made, expected, result) => {
  const response = { tool_calls: [{ function: { name: "f", arguments: `{"gate":${made}}` } }] };
  const reference = `{"tool_calls":[{"name":"f","arguments":{"gate":${expected}}}]}`;
  expect(score("tool_parameter_kv_match", { response, reference })).toBe(result);
});

test.each([
  ["prose", "I would book it."],
  ["empty text", ""],
  ["cut-off JSON", '{"tool_calls":[{"name":"book"'],
  ["a number", 4],
  ["no calls", { content: "Done.", tool_calls: [] }],
  ["no name", { tool_calls: [{ arguments: { a: 1 } }] }],
  ["no arguments", { tool_calls: [{ name: "book" }] }],
  ["cut-off arguments", call('{"a":')],
  ["a list as arguments", call([1])],
  [
    "a broken call before a right one",
    { tool_calls: [{ name: "book" }, { name: "book", arguments: { a: 1 } }] },
  ],
  ["bottomless arguments", call(`{"a":${"[".repeat(50_000)}${"]".repeat(50_000)}}`)],
])("a response with %s scores 0", (_, response) => {
  expect(scores(response, call({ a: 1 }))).toEqual([0, 0, 0, 0]);
});

test.each([["book it"], [""], [{ answer: 4 }], [["a", "b"]], [{ tool_calls: [{ name: "book" }] }]])(
  "the reference %j fails the row",
  (reference) => {
    for (const name of METRICS) {
      const failure = thrownBy(() => score(name, { response: "prose", reference }));
      expect(failure).toMatchObject(rowFailure("unreadable_reference"));
    }
  },
);

test("a missing response fails the row, and does not score 0", () => {
  expect(thrownBy(() => scores(null, call({})))).toMatchObject(rowFailure("missing_column"));
});

test("a reference without a call has nothing to compare", () => {
  expect(new Set(scores(call({}), { content: "No tool fits." }))).toEqual(new Set(["not_applicable"]));
});

test("tool_call_valid needs no reference", () => {
  expect(score("tool_call_valid", { response: call({}) })).toBe(1);
  expect(score("tool_call_valid", { response: "no" })).toBe(0);
});

test("parameters are the reference's, whatever the tool's name", () => {
  expect(scores(call({ a: 1, b: 2 }, "other"), call({ a: 1 }))).toEqual([1, 0, 1, 1]);
  expect(scores(call({}), call({}))).toEqual([1, 1, 1, 1]);
  expect(scores(call({ a: 1 }), call({}))).toEqual([1, 1, 0, 0]);
  expect(scores(call({}), call({ constructor: 0 }))).toEqual([1, 1, 0, 0]);
});
