import { expect, test } from "vitest";
import { rowFailure, score, thrownBy } from "../scoring.ts";

const graded = { retrieved_ids: ["x", "b", "y", "a"], relevance: { a: 3, b: 1, c: 2, x: 0, y: -1 } };
const log = Math.log2;

test.each([
  ["ndcg", {}, (1 / log(3) + 3 / log(5)) / (3 + 2 / log(3) + 1 / 2)],
  ["ndcg", { k: 2 }, 1 / log(3) / (3 + 2 / log(3))],
  ["ndcg", { k: 2, min_grade: 2 }, 1 / log(3) / (3 + 2 / log(3))],
  ["retrieval_precision", {}, 2 / 4],
  ["retrieval_precision", { k: 10 }, 2 / 10],
  ["retrieval_recall", {}, 2 / 3],
  ["retrieval_recall", { k: 2 }, 1 / 3],
  ["retrieval_recall", { min_grade: 2 }, 1 / 2],
  ["mrr", {}, 1 / 2],
  ["mrr", { min_grade: 2 }, 1 / 4],
  ["mrr", { k: 1 }, 0],
  ["average_precision", {}, (1 / 2 + 2 / 4) / 3],
  ["average_precision", { k: 2 }, 1 / 2 / 3],
])("%s with %j", (name, options, expected) => {
  expect(score(name, graded, options)).toBeCloseTo(expected, 12);
});

test("many judgements are looked up as a few are", () => {
  const unrelated = Object.fromEntries(Array.from({ length: 100 }, (_, i) => [`other${i}`, 0]));
  const row = {
    retrieved_ids: [...graded.retrieved_ids, "b"],
    relevance: { ...unrelated, ...graded.relevance },
  };
  expect(score("ndcg", row)).toBe(score("ndcg", graded));
});

test("a repeated id takes a rank, and counts once", () => {
  const row = { retrieved_ids: ["a", "a", "b"], relevance: ["a", "b", "b"] };
  expect(score("retrieval_recall", row)).toBe(1);
  expect(score("average_precision", row)).toBeCloseTo((1 + 2 / 3) / 2, 12);
});

test.each(["ndcg", "retrieval_precision", "retrieval_recall", "mrr", "average_precision"])(
  "%s gives 0 if nothing is retrieved or relevant, and no score without judgements",
  (name) => {
    expect(score(name, { retrieved_ids: [], relevance: ["a"] })).toBe(0);
    expect(score(name, { retrieved_ids: ["a"], relevance: { a: 0 } })).toBe(0);
    expect(score(name, { retrieved_ids: ["a"], relevance: {} })).toBe("not_applicable");
    expect(score(name, { retrieved_ids: ["a"], relevance: [] })).toBe("not_applicable");
  },
);

test.each([
  [[11, 12], { 12: 1, 11: null }],
  [["11", "12"], [12]],
  ['["a", "b"]', '{"b": 2}'],
  ["['a' 'b']", "{'b': 1}"],
  ["[a, b]", "{b}"],
  ["[11 12]", "[12]"],
  ["[9007199254740992, 9007199254740993]", "[9007199254740993]"],
  [["constructor", "b"], { b: 1 }],
])("%j against %j has its hit in second place", (retrieved_ids, relevance) => {
  expect(score("mrr", { retrieved_ids, relevance })).toBe(0.5);
});

test("Ragas' names for the columns need no mapping", () => {
  expect(score("mrr", { retrieved_context_ids: ["a", "b"], reference_context_ids: ["b"] })).toBe(0.5);
});

test.each([
  ["a,b", ["a"]],
  ["[1 2 ... 8 9]", ["1"]],
  [[{ id: "a" }], ["a"]],
  [["a", null], ["a"]],
  [["a", "b"], "a;b"],
  [["a", "b"], 0.8],
  [["a", "b", "c"], "[1 0 1]"],
  [
    ["a", "b"],
    ["1", "0"],
  ],
  [["a", "b"], "{a=1, b=2}"],
  [["a", "b"], { a: "high" }],
  [
    ["a", "b"],
    [1, 0],
  ],
])("%j against %j fails, and is never a zero", (retrieved_ids, relevance) => {
  expect(thrownBy(() => score("ndcg", { retrieved_ids, relevance }))).toMatchObject(rowFailure("wrong_type"));
});

test("min_grade fails a row that has no grades", () => {
  const row = { retrieved_ids: ["a"], relevance: ["a"] };
  expect(thrownBy(() => score("mrr", row, { min_grade: 2 }))).toMatchObject(rowFailure("wrong_type"));
});
