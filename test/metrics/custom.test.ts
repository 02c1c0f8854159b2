import { setImmediate } from "node:timers/promises";
import { afterEach, expect, test, vi } from "vitest";
import { Row } from "../../shared/dataset/rows/row.ts";
import { customMetric, type CustomMetricDefinition } from "../../shared/metrics/custom.ts";
import type { AsyncMetric, Services } from "../../shared/metrics/metric.ts";
import { RowFailure } from "../../shared/util/errors.ts";

function create(
  score: (row: any, context: any) => any,
  more: Partial<CustomMetricDefinition> = {},
  options = {},
) {
  const definition = customMetric({ name: "mine", score, ...more });
  return definition.create(definition.options.parse(options), {
    name: "mine",
    judge: { model: "m" },
    env: {},
  }) as AsyncMetric;
}

const run = (
  metric: AsyncMetric,
  row = new Row({ response: "ebb" }),
  signal = new AbortController().signal,
) => metric.score(row, { signal } as Services);

afterEach(() => void vi.useRealTimers());

test.each([
  [0.5, { status: "scored", score: 0.5 }],
  [true, { score: 1 }],
  [false, { score: 0 }],
  [
    { score: 0, words: 3 },
    { score: 0, details: { words: 3 } },
  ],
  [null, { status: "not_applicable" }],
  [
    { score: null, why: "empty" },
    { status: "not_applicable", details: { why: "empty" } },
  ],
])("%j is a verdict", async (result, verdict) => {
  expect(await run(create(() => result))).toMatchObject(verdict);
  expect(await run(create(async () => result))).toMatchObject(verdict);
});

test.each([
  [() => Number.NaN, "not_a_number"],
  [() => Infinity, "not_a_number"],
  [() => undefined, "not_a_number"],
  [() => "1", "not_a_number"],
  [() => ({ value: 1 }), "not_a_number"],
  [() => ({ score: 1, big: 1n }), "metric_error"],
  [() => ({ score: 1, status: "failed" }), "metric_error"],
  [(row: any) => row.absent.length, "metric_error"],
  [() => Promise.reject(new RowFailure("own_code", "")), "own_code"],
])("%s fails the row", async (score, code) => {
  await expect(run(create(score))).rejects.toMatchObject({ name: "RowFailure", code });
});

test("the function gets a copy of the row, with mapped and generated columns", async () => {
  const row = new Row({ gold: ["a", "b"] }, 0, { reference: "gold" });
  row.set("response", "b");
  expect(
    await run(
      create((cells) => cells.reference.pop() === cells.response),
      row,
    ),
  ).toMatchObject({ score: 1 });
  expect(row.cells).toEqual({ gold: ["a", "b"] });
});

test("a failed generation or a missing input never reaches the function", async () => {
  const row = new Row({});
  row.set("response", new RowFailure("blocked", ""));
  await expect(
    run(
      create(() => 0),
      row,
    ),
  ).rejects.toMatchObject({ code: "blocked" });
  await expect(run(create(() => 0, { inputs: ["reference"] }))).rejects.toMatchObject({
    code: "missing_column",
  });
});

test("only so many rows run at once", async () => {
  let running = 0;
  const metric = create(
    async () => {
      const seen = ++running;
      await setImmediate();
      running--;
      return seen;
    },
    {},
    { concurrency: 3 },
  );
  const verdicts = await Promise.all(Array.from({ length: 20 }, () => run(metric)));
  expect(Math.max(...verdicts.map((verdict: any) => verdict.score))).toBe(3);
});

test("a row that hangs times out, and its time in the queue does not count", async () => {
  vi.useFakeTimers();
  const metric = create(
    ({ hang }) => new Promise((resolve) => hang || setTimeout(resolve, 50_000, 1)),
    {},
    { concurrency: 1 },
  );
  const outcomes = Promise.allSettled([run(metric, new Row({ hang: true })), run(metric)]);
  await vi.advanceTimersByTimeAsync(110_000);
  expect(await outcomes).toMatchObject([{ reason: { code: "timed_out" } }, { value: { score: 1 } }]);
});

test("an abort ends running and waiting rows with its reason", async () => {
  const controller = new AbortController();
  const metric = create(() => new Promise(() => {}), {}, { concurrency: 1 });
  const outcomes = Promise.allSettled([0, 1].map(() => run(metric, undefined, controller.signal)));
  await setImmediate();
  controller.abort("stop");
  expect(await outcomes).toMatchObject([{ reason: "stop" }, { reason: "stop" }]);
});

test("the signature is the version, or else follows the source", () => {
  expect(create(() => 1, { version: 2 }).signature).toEqual({ version: 2 });
  expect(create(() => 1).signature).toEqual(create(() => 1).signature);
  expect(create(() => 1).signature).not.toEqual(create(() => 2).signature);
});

test("waiting for the judge does not count against the time limit, but the code's own time does", async () => {
  vi.useFakeTimers();
  const sleep = (seconds: number) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  const services = { signal: new AbortController().signal, models: { ask: () => sleep(500) } } as Services;
  const working = (seconds: number) =>
    create(
      async (_row: unknown, { judge }: any) => {
        await sleep(seconds);
        await Promise.all([judge("One?"), judge("Two?")]);
        await sleep(seconds);
        return 1;
      },
      { usesJudge: true },
    ).score(new Row({}), services);
  const outcomes = Promise.allSettled([working(25), working(35)]);
  await vi.advanceTimersByTimeAsync(1000_000);
  expect(await outcomes).toMatchObject([{ value: { score: 1 } }, { reason: { code: "timed_out" } }]);
});
