import { expect, onTestFinished, test } from "vitest";
import type { Row } from "../../shared/dataset/rows/row.ts";
import { readEventBatch } from "../../shared/monitors/batch.ts";
import { EventSpool } from "../../shared/service/event-spool.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../shared/util/clock.ts";
import { Refusal, RowFailure } from "../../shared/util/errors.ts";
import { fakeMetric } from "../fakes/metrics.ts";
import { startModelServer } from "../fakes/model-server.ts";
import { answers, monitored } from "./harness.ts";

/** A monitor whose judge throws what `fault` returns. */
async function judged(fault: (row: Row, elapsed: number) => Error | false, monitor = {}) {
  const world = await monitored({ metrics: ["exact_match"] });
  const { runtime, clock } = world;
  const start = clock.now();
  async function score(row: Row) {
    const error = fault(row, clock.now() - start);
    if (error) throw error;
    return 1;
  }
  runtime.settings.customMetrics.push(fakeMetric("judged", { kind: "model", score }));
  await world.define({ metrics: ["judged"], monitor });
  /** As `serve` starts. */
  async function spool() {
    const opened = new EventSpool(runtime);
    runtime.spoolEvents = (message) => opened.keep(readEventBatch(message));
    await opened.recover();
    return opened;
  }
  return { ...world, spool };
}

const DOWN = new Refusal("unreachable", "down");

test.each([DOWN, new Refusal("unknown_model", "404"), new RowFailure("server_error", "503")])(
  "events wait out ten minutes of $code, with one alert",
  async (error) => {
    const { send, view, announced, pass } = await judged((_, elapsed) => elapsed < 10 * MINUTE && error);
    await send(answers(60));
    await pass(HOUR);
    expect(await view()).toMatchObject({
      events: { scored: 60, failed: 0, duplicates: 0 },
      waiting: undefined,
    });
    expect(announced()).toEqual(["opened failures", "resolved failures"]);
  },
);

/** A monitor whose judge is a server, asked by a prebuilt metric or by the custom `mine`. */
async function served(metric: string, statusFor: (prompt: string) => number | false) {
  const server = await startModelServer({
    reply({ prompt }) {
      const status = statusFor(prompt);
      return status ? { status, text: "Your credit balance is too low." } : '{"explanation": "", "score": 4}';
    },
  });
  onTestFinished(server.close);
  return monitored(
    { metrics: [metric], judge: { model: "openai:small" } },
    {
      metrics: [
        { name: "mine", usesJudge: true, score: async (_, { judge }) => Boolean(await judge("Well?")) },
      ],
    },
    server.env,
  );
}

test.each([
  ["fluency", 400, 1],
  ["fluency", 400, 12],
  ["mine", 400, 5],
  ["mine", 404, 5],
])("a lone event under %s waits while its judge answers %i, %i times", async (metric, status, times) => {
  const { send, view } = await served(metric, () => times-- > 0 && status);
  await send(answers(1, 1, { prompt: "Well?" }));
  expect((await view()).events).toMatchObject({ scored: 1, failed: 0 });
});

test("an event that alone is rejected fails without waiting", async () => {
  const { send, view } = await served("fluency", (prompt) => prompt.includes("too long") && 400);
  await send([...answers(2, 1, { prompt: "Well?" }), { id: "bad", prompt: "Well?", response: "too long" }]);
  expect(await view()).toMatchObject({
    events: { scored: 2, failed: 1 },
    failures: { bad_request: 1 },
    waiting: undefined,
  });
});

test("an event that its judge always fails on fails alone", async () => {
  const { send, view } = await judged((row) => row.id() === "bad" && new RowFailure("server_error", "500"), {
    retention: "10m",
  });
  await send([...answers(3), { id: "bad" }]);
  expect(await view()).toMatchObject({ events: { scored: 3, failed: 1 }, failures: { server_error: 1 } });
});

test("under serve, waiting events show in the view, and fail with the cause after a day", async () => {
  const { post, spool, clock, drain, view, runtime } = await judged(() => DOWN);
  await spool();
  await post(answers(2));
  await clock.advance(MINUTE);
  await drain();
  expect(await view()).toMatchObject({ events: { failed: 0 }, waiting: { code: "unreachable" } });
  await clock.advance(DAY);
  await drain();
  expect((await view()).failures).toEqual({ unreachable: 2 });
  expect(await Array.fromAsync(runtime.bucket("work").list("monitors/spool"))).toEqual([]);
});

test("acknowledged events are scored once a full disk has room", async () => {
  const { post, spool, clock, drain, view, runtime } = await judged(() => false);
  await spool();
  const { store } = runtime;
  const commit = store.commit.bind(store);
  store.commit = () => Promise.reject(Object.assign(new Error("full"), { code: "ERR_SQLITE_ERROR" }));
  await post(answers(5));
  await clock.advance(10 * MINUTE);
  store.commit = commit;
  await clock.advance(10 * SECOND);
  await drain();
  expect((await view()).events).toMatchObject({ scored: 5, failed: 0 });
});

test("waiting text goes when store_text is turned off, and the next process counts its events", async () => {
  const { post, spool, clock, drain, view, define, stored } = await judged(() => DOWN);
  const first = await spool();
  await post(answers(2, 1, { response: "secret" }));
  await define({ metrics: ["judged"], monitor: { store_text: false } });
  expect(await stored()).toContain("secret");
  await first.eraseExpired();
  expect(await stored()).not.toContain("secret");
  await first.close();
  await spool();
  await clock.advance(SECOND);
  await drain();
  expect((await view()).failures).toEqual({ expired: 2 });
});
