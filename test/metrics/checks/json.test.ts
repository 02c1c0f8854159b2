import { describe, expect, test } from "vitest";
import { Row } from "../../../shared/dataset/rows/row.ts";
import { create, rowFailure, score, thrownBy } from "../scoring.ts";

describe("json_valid", () => {
  test.each<[unknown, number]>([
    [' {"a":[1]}\n', 1],
    ["null", 1],
    [{ a: 1 }, 1],
    ["", 0],
    ["{'a':1}", 0],
    ['{"a":NaN}', 0],
    ['{"a":1,}', 0],
    ["{} {}", 0],
    ["```json\n{}\n```", 0],
  ])("%j scores %d", (response, result) => expect(score("json_valid", { response })).toBe(result));

  test("a fence may be allowed, but not prose around it", () => {
    const fenced = (response: string) => score("json_valid", { response }, { allow_code_fence: true });
    expect(["```json\r\n{}\r\n```\n", "```\n[]\n```", "{}", "Here:\n```\n{}\n```"].map(fenced)).toEqual([
      1, 1, 1, 0,
    ]);
  });
});

describe("json_schema", () => {
  const draft7 = "http://json-schema.org/draft-07/schema#";
  const twoPatterns = { properties: { a: { pattern: "^a$" }, b: { pattern: "^b$" } } };

  test.each<[object, unknown, number]>([
    [{ type: "object", required: ["a"] }, '{"a":1}', 1],
    [{ type: "object", required: ["a"] }, { a: 1 }, 1],
    [{ type: "object", required: ["constructor"] }, "{}", 0],
    [{ type: "integer" }, '"3"', 0],
    [{ type: "null" }, "null", 1],
    [{}, "prose", 0],
    [{ multipleOf: 0.01 }, "19.99", 1],
    [{ multipleOf: 0.01 }, "19.995", 0],
    [{ format: "date" }, '"2024-02-30"', 0],
    [{ format: "date" }, '"2024-02-29"', 1],
    [{ prefixItems: [{ type: "string" }] }, "[1]", 0],
    [{ $schema: draft7, items: [{ type: "string" }] }, "[1]", 0],
    [{ $ref: "#/$defs/n", $defs: { n: { type: "number" } } }, "1", 1],
    [{ type: "string", nullable: true, "x-owner": "us", propertyOrdering: [] }, "null", 1],
    [twoPatterns, '{"a":"a","b":"b"}', 1],
    [twoPatterns, '{"a":"a","b":"a"}', 0],
    [{ pattern: "^(?!\\.)" }, '".a"', 0],
    [{ pattern: "^(a+)+$" }, `"${"a".repeat(60)}!"`, 0],
    [{ properties: { [`${"a".repeat(60)}!`]: {} }, patternProperties: { "^(a+)+$": false } }, '{"aa":1}', 0],
  ])("%j on %j scores %d", (schema, response, result) => {
    expect(score("json_schema", { response }, { schema })).toBe(result);
  });

  test("the explanation says where the response is wrong", () => {
    const metric = create("json_schema", { schema: { properties: { age: { type: "integer" } } } });
    expect(metric.score(new Row({ response: '{"age":"3"}' }))).toMatchObject({
      details: { explanation: "response/age must be integer" },
    });
  });

  test.each<[object, string]>([
    [{ type: "text" }, "type"],
    [{ requierd: ["a"] }, "requierd"],
    [{ format: "e-mail" }, "e-mail"],
    [{ pattern: "(" }, "regular expression"],
    [{ $ref: "https://schemas.invalid/a.json" }, "nothing is fetched"],
    [{ $schema: "http://json-schema.org/draft-04/schema#" }, "2020-12"],
    [{ $async: true }, "$async"],
  ])("%j is refused", (schema, cause) => {
    expect(thrownBy(() => create("json_schema", { schema }))).toMatchObject({
      name: "Refusal",
      code: "bad_spec",
      message: expect.stringContaining(cause),
    });
  });

  test("a schema that takes exponential time costs one row", () => {
    const branch = { type: "array", items: { $ref: "#" } };
    const metric = create("json_schema", { schema: { anyOf: [branch, branch] } });
    const row = new Row({ response: `${"[".repeat(50)}1${"]".repeat(50)}` });
    expect(thrownBy(() => metric.score(row))).toMatchObject(rowFailure("timed_out"));
    expect(metric.score(new Row({ response: "[[]]" }))).toMatchObject({ score: 1 });
  });

  test("a response too deep for a recursive schema costs one row", () => {
    const response = "[".repeat(100_000) + "]".repeat(100_000);
    const failure = thrownBy(() => score("json_schema", { response }, { schema: { items: { $ref: "#" } } }));
    expect(failure).toMatchObject(rowFailure("too_deep"));
  });
});
