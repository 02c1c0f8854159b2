import { expect, test } from "vitest";
import { create, rowFailure, score, thrownBy } from "../scoring.ts";

test.each<[string, unknown, object, number]>([
  ["It is Oslo.", "Oslo", {}, 1],
  ["It is Oslo.", "Oslo\n", {}, 1],
  ["It is oslo.", "Oslo", {}, 0],
  ["", "Oslo", {}, 0],
  ["HAUPTSTRASSE", "straße", { ignore_case: true }, 1],
  ["ΟΔΟΣΤΡΩΜΑ", "ΟΔΟΣ", { ignore_case: true }, 1],
  ["cafe\u0301", "caf\u00e9", {}, 1],
  ["It is 42.", 42, {}, 1],
  ["ebb", ["flood", "ebb"], {}, 1],
  ["ebb", ["flood", ""], {}, 0],
  ["ebb", ["flood", "ebb"], { match: "all" }, 0],
  ["a.c", undefined, { value: ["a.", "c"], match: "all" }, 1],
  ["abc", "abc", { value: "a.c" }, 0],
  ["so sorry", undefined, { value: ["sorry", "cannot"], negate: true }, 0],
])("%j with the reference %j and %j scores %d", (response, reference, options, result) => {
  expect(score("contains", { response, reference }, options)).toBe(result);
});

test("a blank reference fails the row", () => {
  const failure = thrownBy(() => score("contains", { response: "a b", reference: " " }));
  expect(failure).toMatchObject(rowFailure("blank_reference"));
});

test("a value in the spec replaces the reference column", () => {
  expect(create("contains", { value: "x" }).inputs).toEqual(["response"]);
});
