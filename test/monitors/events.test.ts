import * as fc from "fast-check";
import { expect, test } from "vitest";
import { handlers as sweeper } from "../../functions/sweeper.ts";
import type { Row } from "../../shared/dataset/rows/row.ts";
import { readEventBatch } from "../../shared/monitors/batch.ts";
import { ingestMessage } from "../../shared/monitors/ingest/ingest.ts";
import { scoreEvents } from "../../shared/monitors/scorer/score-events.ts";
import { sweepMonitors } from "../../shared/monitors/sweeper.ts";
import { TOPICS } from "../../shared/scoring/topics.ts";
import { settingsOf } from "../../shared/spec/settings.ts";
import { HOUR, MINUTE } from "../../shared/util/clock.ts";
import { Refusal } from "../../shared/util/errors.ts";
import { fakeMetric } from "../fakes/metrics.ts";
import { jsonl } from "../support/workspace.ts";
import { answers, monitored } from "./harness.ts";

const SPEC = { metrics: ["exact_match"] };
const RIGHT = { response: "a", reference: "a" };

test("a closed window is a result with every row, its slices and its worst events", async () => {
  const { send, pass, view, result, file } = await monitored({ ...SPEC, slice_by: ["language"] });
  const wrong = answers(1, 0, { language: "fr" });
  await send(answers(3, 1, { language: "en" }));
  await send(wrong);
  expect((await view()).windows).toMatchObject([
    { closed: false, output: null, summary_metrics: { "exact_match/mean": 0.75 } },
  ]);

  await pass(HOUR + MINUTE);
  const { metrics_table, ...summary } = await result();
  expect(metrics_table.map((row: any) => row["exact_match/score"])).toEqual([1, 1, 1, 0]);
  expect(summary.slices.language.fr.summary_metrics["exact_match/mean"]).toBe(0);
  expect(JSON.parse(await file("summary.json"))).toEqual(summary);
  expect(await file("report.html")).toContain(wrong[0]!.id);
  expect((await view()).windows[0]!.worst.exact_match![0]).toEqual({ id: wrong[0]!.id, score: 0 });
});

test("a late event revises its own window, once", async () => {
  const { send, pass, view, result, runtime } = await monitored(SPEC);
  await send(answers(2));
  await pass(2 * HOUR);
  const late = answers(2, 0, { timestamp: "2030-01-01T01:30:00+01:00" });
  await send([...late, ...late]);
  await send(late);
  await pass(MINUTE);
  expect((await view()).events).toMatchObject({ scored: 4, duplicates: 4 });
  expect((await view()).windows).toHaveLength(1);
  expect((await result()).metrics_table.map((row: any) => row.response)).toEqual(["yes", "yes", "no", "no"]);
  expect(await Array.fromAsync(runtime.bucket("work").list(""))).toEqual([]);
});

test("each event counts once, however requests, deliveries and sweeps repeat and overlap", async () => {
  const requests = fc.array(fc.array(fc.nat(30), { minLength: 1 }), { minLength: 1, maxLength: 6 });
  const property = fc.asyncProperty(requests, fc.array(fc.nat(99), { minLength: 50 }), async (sent, dice) => {
    const { post, waiting, handle, runtime, clock, pass, view, result } = await monitored(SPEC);
    let rolls = 0;
    const roll = () => dice[rolls++ % dice.length]!;
    for (const ids of sent) await post(ids.map((id) => ({ id, ...RIGHT })));
    await clock.advance(2 * HOUR);
    while (waiting.length > 0) {
      const taken = waiting.splice(roll() % waiting.length, 1 + (roll() % 3));
      const twice = taken.filter(() => roll() < 30);
      const sweeps = Array.from({ length: roll() % 3 }, () => sweepMonitors(runtime));
      await Promise.all([...[...taken, ...twice].map(handle), ...sweeps]);
      await clock.advance(MINUTE);
    }
    await pass(MINUTE);
    const ids = [...new Set(sent.flat())].sort((a, b) => a - b);
    expect((await view()).events).toMatchObject({
      scored: ids.length,
      duplicates: sent.flat().length - ids.length,
    });
    expect(
      (await result()).metrics_table.map(({ id }: any) => id).sort((a: number, b: number) => a - b),
    ).toEqual(ids);
    expect(runtime.logs.filter(({ severity }) => severity === "ERROR")).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test("a malformed event is counted once with its reason, and costs no other", async () => {
  const { send, pass, view, result } = await monitored({ ...SPEC, slice_by: ["lang"] });
  const body = `{"id":1,"respo\n["evalweir:failed","made_up","x","y"]\n${jsonl([
    { id: 2, ...RIGHT },
    { id: 3, response: "a" },
    { id: 4, ...RIGHT, timestamp: "2031-01-01T00:00:00Z" },
    { id: 5, ...RIGHT, timestamp: 0 },
    { id: 6, ...RIGHT, timestamp: "yesterday" },
    { id: 7, ...RIGHT, Lang: "a", LANG: "b" },
  ])}`;
  expect((await send(body)).malformed.map(({ line }) => line)).toEqual([1, 2, 5, 6, 7, 8]);
  await send(body);
  expect(await view()).toMatchObject({
    events: { scored: 1, failed: 7 },
    failures: { unreadable_line: 2, missing_column: 1, bad_timestamp: 3, ambiguous_column: 1 },
    windows: [{ start: "2030-01-01T00:00:00.000Z" }],
  });
  await pass(2 * HOUR);
  expect((await result()).metrics_table[4]).toMatchObject({
    id: "4",
    "exact_match/reason": expect.stringContaining("ahead"),
  });
});

test("events that lost their line ends are answered with the likely cause", async () => {
  const { send } = await monitored(SPEC);
  const reasonFor = async (body: string) => (await send(body)).malformed[0]!.reason;
  expect(await reasonFor(jsonl(answers(3)).replaceAll("\n", ""))).toContain("--data-binary");
  expect(await reasonFor('{"respo')).toBe("unreadable_line: line 1 is not a JSON object");
});

test("every usual way to write a time finds the same window", async () => {
  const { send, view } = await monitored(SPEC);
  const ms = Date.UTC(2029, 11, 31, 20, 30);
  const times = [
    "2029-12-31 20:30:00",
    "2029-12-31T15:30:00.123456789-05",
    "2029-12-31T22:30+0200",
    "2029-12-31 20:30:00 UTC",
  ];
  await send(
    [...times, ms / 1000, String(ms), ms * 1e3, ms * 1e6].map((timestamp, id) => ({
      id,
      timestamp,
      ...RIGHT,
    })),
  );
  expect((await view()).windows).toMatchObject([
    { start: "2029-12-31T20:00:00.000Z", events: { scored: 8 } },
  ]);
});

test("events without an id all count, and ids keep every digit", async () => {
  const { send, view } = await monitored(SPEC);
  await send([RIGHT, RIGHT]);
  await send([RIGHT, RIGHT]);
  await send(
    ["2", "3"].map((last) => `{"id":900719925474099${last},"response":"a","reference":"a"}`).join("\r\n"),
  );
  expect((await view()).events).toMatchObject({ scored: 6, without_id: 4, duplicates: 0 });
});

test("an array, an indented object, a chat log and a log entry are events too", async () => {
  const { send, view, runtime, drain } = await monitored(SPEC);
  await send(JSON.stringify(answers(2)));
  await send(JSON.stringify(answers(1)[0], null, 2));
  await send([
    {
      id: "chat",
      reference: "a",
      messages: [
        { role: "user", content: "?" },
        { role: "assistant", content: "a" },
      ],
    },
  ]);
  const entry = { logName: "l", timestamp: "2029-12-31T23:10:00Z", labels: { monitor: "bot" } };
  const entries = [
    { insertId: "x", jsonPayload: RIGHT },
    { insertId: "y", textPayload: JSON.stringify(RIGHT) },
  ];
  for (const own of [...entries, ...entries]) {
    await ingestMessage(runtime, {
      data: Buffer.from(JSON.stringify({ ...entry, ...own })),
      attributes: {},
    });
  }
  await drain();
  expect((await view()).windows).toMatchObject([
    { events: { scored: 4 }, summary_metrics: { "exact_match/mean": 1 } },
    { events: { scored: 2, duplicates: 2 } },
  ]);
});

test("the sample is the same every time, and keeps conversations whole", async () => {
  const { send, pass, view, result } = await monitored({
    ...SPEC,
    monitor: { sample: 0.25, sample_by: "chat" },
  });
  const events = answers(2000).map((event, i) => ({ ...event, chat: i % 500 }));
  const { accepted } = await send(events);
  await send(events);
  expect(Math.abs(accepted - 500)).toBeLessThan(120);
  expect((await view()).events).toMatchObject({ scored: accepted, duplicates: accepted });
  await pass(2 * HOUR);
  expect(new Set((await result()).metrics_table.map(({ chat }: any) => chat)).size).toBe(accepted / 4);
});

test("an event that makes its batch a dead letter fails alone", async () => {
  const { post, waiting, runtime, handle, view } = await monitored({ ...SPEC, monitor: { sample: 0.5 } });
  const { accepted, sampled_out } = await post(answers(20));
  const poison = readEventBatch(waiting[0]!.message).events[1]!.id;
  for (let next; (next = waiting.shift());) {
    const { message } = next;
    if (!String(message.data).includes(`"${poison}"`)) await handle(next);
    else for (const repeat of [message, message]) await sweeper[TOPICS.deadLetters]!(runtime, repeat);
  }
  const { events, failures } = await view();
  expect(events).toMatchObject({ scored: accepted - 1, failed: 1, sampled_out, duplicates: 0 });
  expect(failures).toEqual({ undeliverable: 1 });
});

test("events whose custom metric a redeploy has removed fail with that cause, waiting or new", async () => {
  const code = { metrics: [{ name: "own", score: () => 1 }] };
  const { redeploy, runtime, send, post, waiting, define, pass, view, result } = await monitored(
    { metrics: ["own"] },
    code,
  );
  await send(answers(1));
  await post(answers(2));
  await post(answers(1));
  redeploy(settingsOf({}));
  await define("metrics: [own]");
  await sweeper[TOPICS.deadLetters]!(runtime, waiting.pop()!.message);
  await send(answers(4));
  expect(await view()).toMatchObject({
    status: "broken",
    events: { scored: 1, failed: 7 },
    failures: { bad_spec: 6, undeliverable: 1 },
  });
  await pass(2 * HOUR);
  const tables = await Promise.all([0, 1, 2].map(async (window) => (await result(window)).metrics_table));
  expect(JSON.stringify(tables)).toContain("bad_spec: unknown metric");
});

test("a computed metric that refuses fails the rest of its batch with its cause", async () => {
  const { runtime, define, send, view } = await monitored(SPEC);
  function score(row: Row) {
    if (row.id() === "slow") throw new Refusal("bad_spec", "the pattern is too slow");
    return 1;
  }
  runtime.settings.customMetrics.push(fakeMetric("fussy", { kind: "computed", score }));
  await define({ metrics: ["fussy"] });
  await send([{ id: "before" }, { id: "slow" }, { id: "after" }]);
  expect(await view()).toMatchObject({ events: { scored: 1, failed: 2 }, failures: { bad_spec: 2 } });
});

test("a spec's model never replaces the response that an event brings", async () => {
  const { send, view } = await monitored({ ...SPEC, model: "custom:yes" }, { models: { yes: () => "yes" } });
  const { malformed } = await send([...answers(1, 0), { prompt: "Well?", reference: "yes" }]);
  expect(malformed).toEqual([{ line: 1, reason: expect.stringContaining("already has a response") }]);
  expect((await view()).events).toMatchObject({ scored: 1, failed: 1 });
});

test("a run's dead letter is reported to the run, and any other is only logged", async () => {
  const { waiting, runtime } = await monitored(SPEC);
  const data = Buffer.from(jsonl(answers(1)));
  await sweeper[TOPICS.deadLetters]!(runtime, { data, attributes: { monitor: "bot" } });
  await sweeper[TOPICS.deadLetters]!(runtime, { data, attributes: { run: "r", batch: "2", serial: "7" } });
  expect(waiting.map(({ topic, message }) => [topic, message.attributes])).toEqual([
    [TOPICS.wakes, { run: "r", report: '{"batch":2,"serial":7,"outcome":"failed"}' }],
  ]);
  expect(runtime.logs.filter(({ message }) => message === "dead letter")).toHaveLength(2);
});

test("a message that is delivered twice counts once, even if its event has no id", async () => {
  const { runtime, drain, view } = await monitored(SPEC);
  const message = { data: Buffer.from(jsonl([RIGHT])), attributes: { monitor: "bot" } };
  for (const id of ["1", "1", "2"]) await ingestMessage(runtime, { ...message, id });
  await drain();
  expect((await view()).events).toMatchObject({ scored: 2, duplicates: 1 });
});

test.each([
  `{"prompt": "${"long ".repeat(100)}",\n"response": "a", "reference": "a"}`,
  '[{"response": "a", "reference": "a", "latency": NaN}]',
  '{\n"response": "a", "reference": "a", "latency": -Infinity}',
  '{"user": {"tier": 1}\n, "response": "a", "reference": "a"}',
  '{"timestamp": "YESTERDAY 23:59:59,123", "response": "a", "reference": "a"}',
])("one event may be written in many ways: %#", async (body) => {
  const { send, clock } = await monitored(SPEC);
  const yesterday = new Date(clock.now() - HOUR).toISOString().slice(0, 10);
  expect(await send(body.replace("YESTERDAY", yesterday))).toMatchObject({ accepted: 1, malformed: [] });
});

test("at a delivery's end the finished events are kept and the others go round again", async () => {
  let isStuck = true;
  const score = ({ id }: any) => (isStuck && id === "slow" ? new Promise<number>(() => {}) : 1);
  const { post, waiting, runtime, drain, view } = await monitored(
    { metrics: ["own"] },
    { metrics: [{ name: "own", score }] },
  );
  await post([{ id: "quick" }, { id: "slow" }]);
  await runtime.clock.run(scoreEvents(runtime, readEventBatch(waiting.shift()!.message), { timeLimit: 20 }));
  isStuck = false;
  await drain();
  expect((await view()).events).toMatchObject({ scored: 2, failed: 0, duplicates: 0 });
});

test("slices too large for a document give way, and the figures stay", async () => {
  const metrics = ["exact_match", "bleu", "rouge_1", "rouge_2", "rouge_l", "chrf"];
  const { send, view } = await monitored({ metrics, slice_by: ["a", "b", "few"] });
  await send(answers(450).map((event, i) => ({ ...event, a: `${i}`.repeat(60), b: i, few: i % 2 })));
  const [{ slices, summary_metrics }] = (await view()).windows as any;
  expect([slices.a, Object.keys(slices.few), summary_metrics.row_count]).toEqual([null, ["0", "1"], 450]);
});

test("an id that comes again with other content is another event, and the same content is a duplicate", async () => {
  const { send, view, pass } = await monitored(SPEC);
  const wrong = { id: 1, response: "b", reference: "a" };
  await send([{ id: 1, ...RIGHT }]);
  await pass(6 * 24 * HOUR);
  await send([wrong, wrong, { ...wrong, id: 2 }, { id: 2, ...RIGHT }]);
  await pass(2 * 24 * HOUR);
  await send(`{ "reference": "a", "response": "b", "id": 1 }\n${jsonl([{ id: 2, ...RIGHT }])}`);
  expect((await view()).events).toMatchObject({ scored: 4, duplicates: 3 });
});

test.each(["2029-02-29", "2029-11-31T10:00:00Z", "2029-13-01"])("%s is no time", async (timestamp) => {
  const { send } = await monitored(SPEC);
  expect((await send([{ ...RIGHT, timestamp }])).malformed[0]!.reason).toMatch(/^bad_timestamp/);
});

test.each([
  ["100000 events at most", `[${"{},".repeat(10_000_000)}{}]`],
  ["objects and arrays at most", `{"a":[${"{},".repeat(3_000_000)}{}]}`],
  ["binary", "\n\u0012\n\u0010\n\fservice.name\u0012\u0000".repeat(20)],
])("a body is refused whole: %s", async (cause, body) => {
  const { post, waiting } = await monitored(SPEC);
  await expect(post(body)).rejects.toThrow(cause);
  expect(waiting).toEqual([]);
});
