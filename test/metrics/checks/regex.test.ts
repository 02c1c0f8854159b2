import { expect, test } from "vitest";
import { compilePattern } from "../../../shared/metrics/checks/pattern.ts";
import { timeLimited } from "../../../shared/metrics/checks/time-limit.ts";
import { rowFailure, score, thrownBy } from "../scoring.ts";

test.each<[string, string, number, object?]>([
  ["\\d{3}", "room 101", 1],
  ["^\\d+$", "room 101", 0],
  ["^\\d+$", "room\n101", 1, { multiline: true }],
  ["gate", "GATE", 0],
  ["шлюз", "ШЛЮЗ", 1, { ignore_case: true }],
  ["(?i)gate", "GATE", 1],
  ["a.b", "a\nb", 0],
  ["a.b", "a\nb", 1, { dot_all: true }],
  ["^.$", "🌊", 1],
  ["\\A(?P<n>\\d)\\-\\d\\z", "1-2", 1],
  ["^\\p{Script=Greek}+$", "νερό", 1],
  ["^(?!.*sorry)", "so sorry", 0],
  ["(?<=\\$)\\d", "$5", 1],
  ["(?<!\\$)\\d", "$5", 0],
  ["(\\w+) \\1", "The the", 1, { ignore_case: true }],
  ["sorry", "gladly", 1, { negate: true }],
  ["^$", "", 1],
])("%s on %j scores %d", (pattern, response, result, options) => {
  expect(score("regex", { response }, { pattern, ...options })).toBe(result);
});

test.each(["(", "[z-a]", "a".repeat(10_001)])("a bad pattern is refused (%#)", (pattern) => {
  const refusal = thrownBy(() => score("regex", {}, { pattern }));
  expect(refusal).toMatchObject({ name: "Refusal", code: "bad_spec" });
});

test("nested repeats are scored, on a long text too", () => {
  for (const length of [50, 500_000]) {
    expect(score("regex", { response: `${"a".repeat(length)}!` }, { pattern: "^(a+)+$" })).toBe(0);
  }
});

test("a match that must backtrack is stopped: first its row fails, and in the end the run", () => {
  const matches = timeLimited("the pattern", () => compilePattern("^(?=a)(a+)+$"), 50);
  const stall = () => matches(`${"a".repeat(60)}!`, 61);
  for (let row = 1; row < 10; row++) expect(thrownBy(stall)).toMatchObject(rowFailure("timed_out"));
  expect(thrownBy(stall)).toMatchObject({ name: "Refusal", code: "bad_spec" });
});
