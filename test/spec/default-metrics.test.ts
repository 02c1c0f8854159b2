import { expect, test } from "vitest";
import { Row } from "../../shared/dataset/rows/row.ts";
import { defaultMetrics } from "../../shared/spec/default-metrics.ts";

const TEXT = ["exact_match", "bleu", "rouge_1", "rouge_2", "rouge_l", "rouge_l_sum"];
const namesFor = (rows: Record<string, unknown>[]) =>
  defaultMetrics(rows.map((cells) => new Row(cells))).map(({ metric }) => metric);

test.each([
  [
    ["1,200", 3, "\\frac{1}{2}"],
    ["numeric_match", ...TEXT],
  ],
  [["12", "Paris"], TEXT],
  [["Route 66", "2024-01-05"], TEXT],
  [
    ["A", "D"],
    ["classification", ...TEXT],
  ],
  [["Y", "N"], TEXT],
  [[{ city: "Oslo" }, [{ city: "Rome" }]], ["json_match"]],
  [['{"city": "Oslo"}'], ["json_match", ...TEXT]],
  [[["Oslo", "Christiania"]], TEXT],
])("the references %j choose %j", (references, names) => {
  expect(namesFor(references.map((reference) => ({ reference })))).toEqual(names);
});

test("a ranking with its judgements chooses the retrieval metrics", () => {
  const names = ["ndcg", "retrieval_precision", "retrieval_recall", "mrr", "average_precision"];
  expect(namesFor([{ retrieved_ids: ["a"], relevance: ["a"] }])).toEqual(names);
  expect(namesFor([{ retrieved_ids: ["a"] }])).toEqual([]);
});

test("boxed answers to references that are not all numbers are compared by their box", () => {
  const rows = ["12", "4a-2"].map((reference) => ({ reference, response: `So \\boxed{${reference}}.` }));
  expect(defaultMetrics(rows.map((cells) => new Row(cells)))[0]).toEqual({
    metric: "exact_match",
    name: "boxed_match",
    extract: "boxed",
  });
});
