import { expect, onTestFinished, test } from "vitest";
import { closeTraces } from "../../../shared/monitors/traces/close.ts";
import { MAX_BACKLOG } from "../../../shared/monitors/traces/receive.ts";
import { readBytes } from "../../../shared/ports/bucket.ts";
import { traceId } from "../../support/otlp.ts";
import { traced } from "./harness.ts";

test("a trace that comes in pieces, out of order and twice, is one row once it has been quiet", async () => {
  const bot = await traced();
  const [first, tool, last, root] = bot.turn("a", '{"ok": 1}');
  for (const spans of [[root!, tool!], [first!], [first!, tool!]])
    expect((await bot.export(spans)).status).toBe(200);
  expect((await bot.after(29)).events.scored).toBe(0);
  await bot.export([last!]);
  expect((await bot.after(29)).events.scored).toBe(0);
  expect((await bot.after(1)).events).toMatchObject({ scored: 1, failed: 0, duplicates: 0 });
  expect(await bot.pieces()).toEqual([]);
  expect(await bot.rows()).toMatchObject([
    {
      id: traceId("a"),
      prompt: "Where is order a?",
      response: '{"ok": 1}',
      predicted_trajectory: [{ tool_name: "find", tool_input: { name: "a" } }],
      input_tokens: 200,
      latency_in_seconds: 1,
    },
  ]);
  expect(await Array.fromAsync(bot.runtime.bucket("work").list("monitors/"))).toEqual([]);
});

test("a trace without a root waits longer, and holds up no other of its piece", async () => {
  const bot = await traced({ trace_quiet: "2s", trace_timeout: "1m" });
  await bot.export([...bot.turn("rootless").slice(0, 3), ...bot.turn("whole")]);
  expect((await bot.after(2)).events.scored).toBe(1);
  expect((await bot.after(57)).events.scored).toBe(1);
  expect((await bot.after(1)).events.scored).toBe(2);
});

test("spans that come after their trace has closed make no event, even while its own still waits", async () => {
  const bot = await traced();
  const spans = bot.turn("a");
  await bot.export(spans);
  await bot.clock.advance(30_000);
  await closeTraces(bot.runtime, "bot");
  const held = bot.waiting.splice(0);
  await bot.export([spans[0]!, spans[3]!]);
  expect(await bot.after(31)).toMatchObject({ events: { scored: 0, failed: 0 }, traces: { late_spans: 2 } });
  bot.waiting.push(...held);
  expect((await bot.after(1)).events).toMatchObject({ scored: 1, failed: 0 });
});

test("a trace with no model call is counted apart, and a call that follows its root is still scored", async () => {
  const bot = await traced({ trace_timeout: "1m" });
  const spans = bot.turn("a");
  await bot.export([spans[3]!, ...bot.turn("b").filter((_, i) => i % 2)]);
  expect(await bot.after(30)).toMatchObject({ events: { scored: 0 }, traces: { without_model_call: 2 } });
  await bot.export(spans.slice(0, 3));
  expect((await bot.after(60)).events.scored).toBe(1);
});

test("a trace that never falls quiet fails after an hour", async () => {
  const bot = await traced();
  for (let minutes = 0; minutes <= 64; minutes += 4) {
    await bot.export(bot.turn("a").slice(0, 3));
    await bot.after(240);
  }
  expect(await bot.view()).toMatchObject({ events: { scored: 0 }, failures: { trace_incomplete: 1 } });
});

test("a trace whose spans cannot be read fails by itself", async () => {
  const bot = await traced();
  await bot.export([...bot.turn("a"), ...bot.turn("b")]);
  const work = bot.runtime.bucket("work");
  const { object } = (await bot.pieces())[0]!;
  await work.write(object, (await readBytes(work, object)).fill("?", 0, 1));
  expect((await bot.after(30)).events).toMatchObject({ scored: 1, failed: 1 });
  expect(await bot.pieces()).toEqual([]);
});

test("traces are sampled by their id before anything is stored", async () => {
  const bot = await traced({ sample: 0.25 });
  const turns = Array.from({ length: 600 }, (_, i) => bot.turn(i));
  await bot.export(turns.flatMap((spans) => spans.slice(0, 3)));
  const kept = (await bot.pieces()).flatMap(({ fragments }) => fragments).length;
  expect(kept).toBeGreaterThan(110);
  expect(kept).toBeLessThan(190);
  await bot.export(turns.map((spans) => spans[3]!));
  expect((await bot.after(30)).events).toMatchObject({ scored: kept, failed: 0, sampled_out: 600 - kept });
});

test("`sample_by` keeps a conversation's traces together", async () => {
  const bot = await traced({ sample: 0.5, sample_by: "conversation_id" });
  await bot.export(
    Array.from({ length: 60 }, (_, i) => bot.turn(i, "{}", { "session.id": `s${i % 20}` })).flat(),
  );
  const { events } = await bot.after(30);
  expect(events.scored + events.sampled_out).toBe(60);
  const sizes = Map.groupBy(await bot.rows(), (row: any) => row.conversation_id).values();
  expect(new Set(sizes.map((rows) => rows.length))).toEqual(new Set([3]));
  expect(events.sampled_out).toBeGreaterThan(0);
});

test.each(["pieces", "fragments", "bytes"] as const)(
  "beyond the limit of %s, senders are told to wait",
  async (limit) => {
    const usual = MAX_BACKLOG[limit];
    onTestFinished(() => void (MAX_BACKLOG[limit] = usual));
    MAX_BACKLOG[limit] = 1;
    const bot = await traced();
    await bot.export(bot.turn("a"));
    const refused = await bot.export(bot.turn("b"));
    expect([refused.status, refused.headers.get("retry-after")]).toEqual([429, "1"]);
    await bot.after(30);
    expect((await bot.export(bot.turn("b"))).status).toBe(200);
    expect((await bot.after(30)).events.scored).toBe(2);
  },
);

test("the spans of a monitor whose spec was deleted are dropped after a minute", async () => {
  const bot = await traced();
  await bot.export(bot.turn("a", "zebrasecret"));
  await bot.runtime.bucket("inbox").delete("monitors/bot/evalweir.yaml");
  await bot.after(59);
  expect(await bot.pieces()).toHaveLength(1);
  await bot.after(1);
  expect(await bot.pieces()).toEqual([]);
  expect(await bot.stored()).not.toContain("zebrasecret");
});
