import { expect, test } from "vitest";
import { Row } from "../../../shared/dataset/rows/row.ts";
import type { Scored } from "../../../shared/metrics/metric.ts";
import { create, rowFailure, score, thrownBy } from "../scoring.ts";

function evaluate(references: string[], responses: string[], options = {}) {
  const metric = create("classification", options);
  const categories = new Map<string, number>();
  for (const [place, reference] of references.entries()) {
    const { category } = metric.score(new Row({ reference, response: responses[place] })) as Scored;
    categories.set(category as string, (categories.get(category as string) ?? 0) + 1);
  }
  return { categories, ...metric.summarize!({ scored: references.length, counts: [], categories }) };
}

const references = "cat cat cat dog dog eel".split(" ");
const responses = "cat cat dog dog fox cat".split(" ");

test("a class that only responses name counts in the macro averages, as in scikit-learn", () => {
  const { summary, statistics } = evaluate(references, responses);
  const average = expect.closeTo(7 / 24, 12);
  expect(summary).toEqual({ macro_precision: average, macro_recall: average, macro_f1: average });
  expect(statistics!.confusion).toMatchObject({
    labels: ["cat", "dog", "eel", "fox"],
    matrix: [
      [2, 1, 0, 0],
      [0, 1, 0, 1],
      [1, 0, 0, 0],
      [0, 0, 0, 0],
    ],
  });
});

test("precision and recall are not mixed up", () => {
  expect(evaluate(["a", "b", "b", "b"], ["a", "a", "a", "b"]).statistics!.per_class).toEqual([
    { label: "a", precision: 1 / 3, recall: 1, f1: 0.5, support: 1 },
    { label: "b", precision: 1, recall: 1 / 3, f1: 0.5, support: 3 },
  ]);
});

test("listed labels fix the classes and their order; other responses lower recall", () => {
  const { summary, statistics } = evaluate(references, responses, { labels: ["Eel", "Dog", "Cat"] });
  expect(summary!.macro_recall).toBeCloseTo(7 / 18, 12);
  expect(statistics!.confusion).toEqual({
    labels: ["Eel", "Dog", "Cat"],
    matrix: [
      [0, 0, 1],
      [0, 1, 0],
      [0, 1, 2],
    ],
    unlisted: [0, 1, 0],
  });
});

test.each<[unknown, unknown, number, object?]>([
  [" Spam\n", "spam", 1],
  ["Spam", "spam", 0, { ignore_case: false }],
  ["spam.", "spam", 0],
  ["", "spam", 0],
  ["1.0", 1, 1],
  ["1.10", "1.1", 0],
  ["007", 7, 0],
  ["TRUE", true, 1],
  ["9007199254740993", "9007199254740992", 0],
  ["cafe\u0301", "caf\u00e9", 1],
  [`${"x".repeat(500)}a`, `${"X".repeat(500)}A`, 1],
  [`${"x".repeat(500)}a`, `${"x".repeat(500)}b`, 0],
])("labels compare as classes (%#)", (response, reference, result, options) => {
  expect(score("classification", { response, reference }, options)).toBe(result);
});

test("a class is shown as a reference spells it, in any order of rows", () => {
  const [expected, made] = [
    ["Spam", "HAM", "Ham", "__proto__"],
    ["ham", "spam", "ham", "__proto__"],
  ];
  const { statistics } = evaluate(expected, made);
  expect(statistics!.confusion).toMatchObject({
    labels: ["Ham", "Spam", "__proto__"],
    matrix: [
      [1, 1, 0],
      [1, 0, 0],
      [0, 0, 1],
    ],
  });
  expect(evaluate(expected.toReversed(), made.toReversed()).statistics).toEqual(statistics);
});

test("an essay as a label is stored short", () => {
  const [category] = evaluate(["水".repeat(9999)], ["河".repeat(9999)]).categories.keys();
  expect(Buffer.byteLength(category!)).toBeLessThan(250);
});

test("too many pairs give a note and no numbers", () => {
  const extras = create("classification").summarize!({ scored: 5000, counts: [], categories: null });
  expect(extras.summary).toEqual({ macro_precision: null, macro_recall: null, macro_f1: null });
  expect(extras.statistics).toMatchObject({ confusion: null, note: expect.stringContaining("labels") });
});

test("many classes keep their scores and lose the matrix; no rows give no scores", () => {
  const many = Array.from({ length: 201 }, (_, label) => String(label));
  expect(evaluate(many, many)).toMatchObject({ summary: { macro_f1: 1 }, statistics: { confusion: null } });
  expect(evaluate([], [], { labels: ["a"] }).summary!.macro_f1).toBeNull();
});

test("a blank or unlisted reference fails the row, and a repeated label is refused", () => {
  const attempt = (reference: string, labels?: string[]) =>
    thrownBy(() => score("classification", { response: "a", reference }, { labels }));
  expect(attempt(" ")).toMatchObject(rowFailure("blank_reference"));
  expect(attempt("b", ["a"])).toMatchObject(rowFailure("unknown_label"));
  expect(attempt("a", ["a", "A"])).toMatchObject({ name: "Refusal", code: "bad_spec" });
});
