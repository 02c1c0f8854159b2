import { expect, test } from "vitest";
import { create, rowFailure, score, thrownBy } from "../scoring.ts";

const METRICS = ["exact_match", "in_order_match", "any_order_match", "precision", "recall"].map(
  (name) => `trajectory_${name}`,
);
/** One call a letter; `!` is a broken call. */
const steps = (letters: string) =>
  letters
    .split("")
    .map((letter) => (letter === "!" ? { name: "stop" } : { tool_name: "go", tool_input: { to: letter } }));
const cells = (made: string, expected: string) => ({
  predicted_trajectory: steps(made),
  reference_trajectory: steps(expected),
});

test.each([
  ["ab", "ab", [1, 1, 1, 1, 1]],
  ["ba", "ab", [0, 0, 1, 1, 1]],
  ["axb", "ab", [0, 1, 1, 2 / 3, 1]],
  ["a", "ab", [0, 0, 0, 1, 0.5]],
  ["a!", "a", [0, 1, 1, 0.5, 1]],
  ["aa", "a", [0, 1, 1, 1, 1]],
  ["a", "aa", [0, 0, 1, 1, 1]],
  ["", "a", [0, 0, 0, 0, 0]],
  ["a", "", [0, 1, 1, 0, 1]],
  ["", "", [1, 1, 1, 1, 1]],
])("%j against %j", (made, expected, results) => {
  expect(METRICS.map((name) => score(name, cells(made, expected)))).toEqual(results);
});

test.each([
  ["aa", "a", [1, 0.5, 1]],
  ["a", "aa", [0, 1, 0.5]],
  ["aba", "aab", [1, 1, 1]],
])("%j against %j, counting repeats", (made, expected, results) => {
  const counted = METRICS.slice(2).map((name) => score(name, cells(made, expected), { count_repeats: true }));
  expect(counted).toEqual(results);
});

test("an input may be plain text, and the name counts too", () => {
  const match = (tool_name: string, tool_input: string) =>
    score("trajectory_exact_match", {
      predicted_trajectory: [{ tool_name, tool_input }],
      reference_trajectory: [{ tool_name: "search", tool_input: "tide table" }],
    });
  expect([match("search", "tide table"), match("search", "tides"), match("find", "tide table")]).toEqual([
    1, 0, 0,
  ]);
});

test.each(METRICS)("%s scores an unreadable prediction 0, and fails on an unreadable reference", (name) => {
  expect(score(name, { predicted_trajectory: "[{", reference_trajectory: [] })).toBe(0);
  expect(thrownBy(() => score(name, cells("a", "a!")))).toMatchObject(rowFailure("unreadable_reference"));
});

test("trajectory_single_tool_use looks for the name alone", () => {
  const used = (predicted_trajectory: unknown, tool_name: string) =>
    score("trajectory_single_tool_use", { predicted_trajectory }, { tool_name });
  expect([used(steps("!a"), "go"), used(steps("a"), "stop"), used("go", "go")]).toEqual([1, 0, 0]);
});

const call = (tool_name: string, tool_input: object = {}) => ({ tool_name, tool_input });
const made = [call("think"), call("find", { q: "weir", at: 1 }), call("send", { to: "a", at: 2 })];

test.each([
  [{}, [call("find", { q: "weir" }), call("send", { to: "a" })], 0],
  [{ ignore_tools: ["think"] }, made.slice(1), 1],
  [{ ignore_tools: ["think"] }, [...made, call("think")], 1],
  [{ ignore_tools: ["think"], match: "name" }, [call("find"), { name: "send" }], 1],
  [{ match: "name" }, ["think", "find", "send"], 1],
  [{ match: "name" }, ["think", "send", "find"], 0],
  [{ ignore_arguments: ["at"] }, [made[0], call("find", { q: "weir" }), call("send", { to: "a", at: 9 })], 1],
  [{ ignore_arguments: ["at"] }, [made[0], call("find", { q: "lock" }), made[2]], 0],
  [{ ignore_arguments: { find: ["at"] } }, [made[0], call("find", { q: "weir" }), made[2]], 1],
  [{ ignore_arguments: { find: ["at"] } }, [made[0], made[1], call("send", { to: "a" })], 0],
])("with %j, the reference %j gives %d", (options, reference_trajectory, expected) => {
  expect(score("trajectory_exact_match", { predicted_trajectory: made, reference_trajectory }, options)).toBe(
    expected,
  );
});

test("only options that differ from the default enter the signature, in any order", () => {
  const signature = (options: object) => JSON.stringify(create("trajectory_recall", options).signature);
  expect(signature({ match: "arguments", ignore_tools: [] })).toBe(
    '{"count_repeats":false,"null_arguments":"absent"}',
  );
  expect(signature({ ignore_tools: ["a", "b"] })).toBe(signature({ ignore_tools: ["b", "a"] }));
  const all = [
    {},
    { match: "name" },
    { ignore_tools: ["a"] },
    { ignore_arguments: ["a"] },
    { ignore_arguments: { b: ["a"] } },
  ];
  expect(new Set(all.map(signature)).size).toBe(all.length);
});

test("a log that kept the results of tools but not their calls fails, and is not a trajectory of no calls", () => {
  const messages = [
    { role: "user", content: "How high?" },
    { role: "tool", name: "level", content: "2.41 m" },
    { role: "assistant", content: "2.41 metres." },
  ];
  expect(
    thrownBy(() => score("trajectory_exact_match", { messages, reference_trajectory: [] })),
  ).toMatchObject(rowFailure("missing_column"));
});
