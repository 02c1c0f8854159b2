import { expect, test } from "vitest";
import { parse } from "yaml";
import { idOf, randomId } from "../../shared/util/hash.ts";

test.each(["1.1", "1.2"] as const)("no id reads as a number in YAML %s", (version) => {
  const ids = Array.from({ length: 10_000 }, (_, i) => idOf(i));
  expect(parse(`[${ids.join(", ")}]`, { version })).toEqual(ids);
  expect(new Set(ids).size).toBe(ids.length);
});

test("a random id has the same form", () => {
  expect(randomId()).toMatch(/^[a-d][\da-f]{15}$/);
  expect(randomId()).not.toBe(randomId());
});
