import { expect, test } from "vitest";
import { type ColumnMap, Row } from "../../../shared/dataset/rows/row.ts";

const read = (cells: Record<string, unknown>, columns?: ColumnMap) =>
  ["prompt", "response", "reference", "context"].map((column) => new Row(cells, 0, columns).get(column));

test.each([
  { user_input: "p", response: "a", reference: "r", retrieved_contexts: ["c"], reference_contexts: ["x"] },
  { question: "p", answer: "a", ground_truth: "r", contexts: ["c"] },
  { input: "p", actual_output: "a", expected_output: "r", retrieval_context: ["c"], context: null },
  { input: "p", actual_output: "a", expected_output: "r", retrieval_context: ["c"], context: ["ideal"] },
  { input: "p", actual_output: "a", expected_output: "r", retrieval_context: "", context: ["c"] },
  { input: "p", actualOutput: "a", expectedOutput: "r", retrievalContext: ["c"] },
  { Input: "p", Actual_Output: "a", " expected_output": "r", RETRIEVAL_CONTEXT: ["c"] },
  {
    prompt: "p",
    user_input: "x",
    Response: "a",
    actual_output: "x",
    reference: "r",
    ground_truth: "x",
    context: ["c"],
    contexts: ["x"],
  },
])("reads %j with no mapping", (cells) => {
  expect(read(cells)).toEqual(["p", "a", "r", ["c"]]);
});

test("plain words are aliases only among the names of their own tool", () => {
  expect(read({ question: "p", answer: "r", input: "x" })).toEqual(Array(4).fill(undefined));
  for (const other of ["model_answer", "generated_text", "output"])
    expect(read({ question: "p", contexts: ["c"], answer: "r", [other]: "a" })[1]).toBeUndefined();
  expect(read({ contexts: ["c"], answer: "a", answer_relevancy: 1, output_tokens: 3 })[1]).toBe("a");
});

test("a mapping wins, and takes its column away from the aliases", () => {
  const cells = { question: "p", answer: "r", contexts: ["c"] };
  expect(read(cells, { reference: "answer" })).toEqual(["p", undefined, "r", ["c"]]);
  expect(read({ context: "ideal", retrieval_context: "c" }, { context: "context" })[3]).toBe("ideal");
});
