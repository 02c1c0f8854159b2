import { Readable } from "node:stream";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { sentencePairs } from "../support/rows.ts";
import { jsonl } from "../support/workspace.ts";
import { codes, column, library } from "./support.ts";

const ROWS = sentencePairs(6);
const metrics = ["exact_match"];

test("rows, columns and files all give the command line's table", async () => {
  const { evaluate, space } = await library();
  const { result } = await space.evaluate([space.write("a.jsonl", jsonl(ROWS)), "--metrics", "bleu"]);
  space.write("shards/0.jsonl", jsonl(ROWS.slice(0, 2)));
  space.write("shards/1.jsonl", jsonl(ROWS.slice(2)));
  const columns = Object.fromEntries(
    Object.keys(ROWS[0]!).map((key) => [key, ROWS.map((row: any) => row[key])]),
  );

  for (const dataset of [
    ROWS,
    new Set(ROWS),
    ROWS.values(),
    Readable.from(ROWS),
    { ...columns, id: Int32Array.from(columns.id!) },
    space.path("a.jsonl"),
    pathToFileURL(space.path("a.jsonl")),
    space.path("shards"),
    [space.path("shards/0.jsonl"), space.path("shards/1.jsonl")],
  ]) {
    const { metricsTable, summaryMetrics, statistics } = await evaluate({ dataset, metrics: ["bleu"] });
    expect(metricsTable).toEqual(result.metrics_table);
    expect(summaryMetrics).toEqual(result.summary_metrics);
    expect(statistics).toEqual(result.statistics);
  }
});

test("a row that JSON cannot hold fails alone, even as the first", async () => {
  const { evaluate } = await library();
  const loop: any = {};
  loop.self = loop;
  const good = { response: "a", reference: "a" };
  const result = await evaluate({
    dataset: [loop, good, undefined, [good], { response: "NaN", reference: NaN }, { ...good, id: 1n }],
    metrics,
  });
  expect(column(result, "exact_match/score")).toEqual([null, 1, null, null, null, 1]);
  expect(codes(result, "exact_match").filter(Boolean)).toEqual([
    "unreadable_line",
    "unreadable_line",
    "unreadable_line",
    "missing_column",
  ]);
});

test("a long id keeps its digits in the table, the stream and the user's code", async () => {
  const { evaluate } = await library();
  const ids = [2n ** 53n + 1n, 2n ** 53n, -(2n ** 60n), 7];
  const result = await evaluate({
    dataset: ids.map((id) => ({ id, prompt: "Which id?", reference: String(id) })),
    model: (_, { row }) => String(row.id),
    metrics,
  });
  expect(result.summaryMetrics["exact_match/mean"]).toBe(1);
  expect(column(result, "id")).toEqual(ids);
  expect(await Array.fromAsync(result.rows())).toEqual(result.metricsTable);
});

test.each([
  [[], "empty_dataset", "no rows"],
  [undefined, "usage", "must be rows"],
  [Promise.resolve(ROWS), "usage", "await it"],
  [{ response: "a", reference: "a" }, "usage", "response is not a list"],
  [{ response: ["a", "b"], reference: ["a"] }, "usage", "reference has 1 values"],
  ["nowhere.jsonl", "not_found", "nowhere.jsonl"],
  ["bq://project.data.table", "usage", "bq://"],
])("the dataset %j is refused", async (dataset: any, code, words) => {
  const { evaluate } = await library();
  await expect(evaluate({ dataset, metrics })).rejects.toMatchObject({
    code,
    message: expect.stringContaining(words),
  });
});

test("an iterator is not evaluated a second time, and its own error reaches the caller", async () => {
  const { task, evaluate } = await library();
  const once = task({ dataset: ROWS.values(), metrics });
  await once.evaluate();
  await expect(once.evaluate()).rejects.toThrow("only once");

  async function* broken() {
    yield ROWS[0]!;
    throw new Error("the cursor was lost");
  }
  await expect(evaluate({ dataset: broken(), metrics })).rejects.toThrow("the cursor was lost");
});

test("a map or a set in a row keeps its content", async () => {
  const { evaluate } = await library();
  const dataset = [new Map([["b", 1]]), new Set(["b"])].map((relevance) => ({
    retrieved_ids: ["a", "b"],
    relevance,
  }));
  expect((await evaluate({ dataset, metrics: ["mrr"] })).metricsTable.map((row) => row["mrr/score"])).toEqual(
    [0.5, 0.5],
  );
});

test("the ids that a model function retrieved are scored, and never the dataset's in their place", async () => {
  const { evaluate } = await library();
  const model = (prompt: string) => {
    if (prompt === "down") throw new Error("no index");
    return { response: "r", retrieved_ids: ["x", "a"] };
  };
  for (const old of [{}, { retrieved_ids: ["a"] }]) {
    const dataset = ["up", "down"].map((prompt) => ({ prompt, relevance: ["a"], ...old }));
    const { metricsTable } = await evaluate({ dataset, metrics: ["mrr"], model });
    expect(metricsTable.map((row) => row["mrr/score"])).toEqual([0.5, null]);
  }
});
