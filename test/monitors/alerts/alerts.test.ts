import { expect, test } from "vitest";
import { settingsOf } from "../../../shared/spec/settings.ts";
import { DAY, HOUR, MINUTE } from "../../../shared/util/clock.ts";
import { jsonl } from "../../support/workspace.ts";
import { answers, monitored } from "../harness.ts";

const watching = (...alerts: object[]) => ({ metrics: ["exact_match"], monitor: { alerts } });

test("with no alerts named, a baseline is learned, and a fall opens one alert that later resolves", async () => {
  const { send, view, announced, runtime, notifications } = await monitored({ metrics: ["exact_match"] });
  await send(answers(4000, 0.85));
  expect((await view()).baselines).toMatchObject([{ source: "learned", value: 0.85 }]);
  expect(announced()).toEqual([]);

  const bad = answers(1000, 0.5);
  await send(bad);
  expect(announced()).toEqual(["opened drift"]);
  const [alert] = (await view()).alerts;
  expect(alert).toMatchObject({
    state: "open",
    metric: "exact_match",
    limit: 0.85,
    value: expect.closeTo(0.5, 1),
  });
  expect(alert!.event_ids.map((id) => bad.find((event) => event.id === id)?.response)).toEqual(
    Array(10).fill("no"),
  );

  await send(answers(3000, 0.9));
  expect(notifications.map(({ id }) => id)).toEqual([
    `alert-${alert!.id}-opened`,
    `alert-${alert!.id}-resolved`,
  ]);
  expect(runtime.logs.map(({ severity, message }) => `${severity} ${message}`)).toEqual([
    "ERROR alert opened",
    "INFO alert resolved",
  ]);
});

test("an alert whose announcement failed is announced by the next sweep", async () => {
  const { send, pass, announced, runtime } = await monitored(
    watching({ metric: "exact_match", baseline: 0.9 }),
  );
  const publish = runtime.queue.publish.bind(runtime.queue);
  runtime.queue.publish = (topic, message) =>
    message.attributes.type ? Promise.reject(new Error("down")) : publish(topic, message);
  await expect(send(answers(100, 0))).rejects.toThrow("down");
  runtime.queue.publish = publish;
  await pass(MINUTE);
  await pass(MINUTE);
  expect(announced()).toEqual(["opened drift"]);
});

test("where lower is better, a rise is the trouble", async () => {
  const metrics = [{ name: "harm", better: "lower" as const, score: ({ harm }: any) => harm }];
  const alerts = [
    { metric: "harm", baseline: 2, range: [0, 10] },
    { metric: "harm", threshold: 4 },
  ];
  const { send, pass, announced } = await monitored({ metrics: ["harm"], monitor: { alerts } }, { metrics });
  await send(answers(200, 1, { harm: 0 }));
  await pass(2 * HOUR);
  expect(announced()).toEqual([]);
  await send(answers(200, 1, { harm: 9 }));
  await pass(2 * HOUR);
  expect(announced()).toEqual(["opened drift", "opened threshold"]);
});

test("a run is a baseline once it has ended, if it measured in the same way", async () => {
  const { send, drop, drain, pass, view, announced, define } = await monitored(
    watching({ metric: "exact_match", baseline: "gold.jsonl/latest.json" }),
  );
  expect(await view()).toMatchObject({ status: "broken", error: { code: "bad_baseline" } });
  await drop("gold.jsonl", jsonl(answers(1000, 0.9)));
  await drain();
  await pass(MINUTE);
  expect(await view()).toMatchObject({ status: "active", baselines: [{ value: 0.9 }] });
  await send(answers(300, 0.5));
  expect(announced()).toEqual(["opened spec", "resolved spec", "opened drift"]);

  await define({
    metrics: [{ metric: "bleu", tokenizer: "char" }],
    monitor: { alerts: [{ metric: "bleu", baseline: "gold.jsonl" }] },
  });
  expect((await view()).error!.message).toContain("measured bleu in another way");
});

test("a threshold is judged as windows close; thin windows add up, and late events count in their own", async () => {
  const { send, pass, announced } = await monitored(watching({ metric: "exact_match", threshold: 0.8 }));
  await pass(5 * MINUTE);
  const hour = async (events: object[]) => {
    await send(events);
    await pass(HOUR);
    return announced();
  };
  expect(await hour(answers(10, 0.8))).toEqual([]);
  expect(await hour(answers(50, 1, { timestamp: "2030-01-01T00:30:00Z" }))).toEqual([]);
  expect(await hour(answers(5, 0))).toEqual([]);
  expect(await hour(answers(5, 1))).toEqual(["opened threshold"]);
  expect(await hour(answers(20, 0.5))).toEqual(["opened threshold"]);
  expect(await hour(answers(20, 1))).toEqual(["opened threshold", "resolved threshold"]);
});

test.each([
  [0, 1, []],
  [1, 0, ["opened threshold"]],
])("a window that is sent after its end is judged whole: first %d, then %d", async (first, rest, alerts) => {
  const { send, pass, announced } = await monitored(watching({ metric: "exact_match", threshold: 0.8 }));
  const late = { timestamp: "2030-01-01T00:30:00Z" };
  await pass(2 * HOUR);
  await send(answers(20, first, late));
  await pass(1000);
  await send(answers(200, rest, late));
  await pass(MINUTE);
  expect(announced()).toEqual(alerts);
});

test("failures are watched beside any other alert, and are never a score", async () => {
  const { send, announced } = await monitored(watching({ metric: "exact_match", baseline: 0.9 }));
  await send(answers(100, 1, { reference: null }));
  await send(answers(1500));
  expect(announced()).toEqual(["opened failures", "resolved failures"]);
});

test("silence opens once; events outside the sample end it", async () => {
  const { send, pass, announced } = await monitored({
    metrics: ["bleu"],
    monitor: { sample: 0, alerts: [{ silence: "10m" }] },
  });
  await pass(9 * MINUTE);
  expect(announced()).toEqual([]);
  await pass(2 * MINUTE);
  await pass(DAY);
  await send(answers(1));
  expect(announced()).toEqual(["opened silence", "resolved silence"]);
});

test("a changed metric starts a new baseline and a new window; other edits do not", async () => {
  const { send, define, view } = await monitored({ metrics: ["bleu"] });
  await send(answers(2000, 0.9));
  await send(answers(100, 0));
  await define({ metrics: ["bleu"], monitor: { retention: "7d" } });
  expect(await view()).toMatchObject({ open_alerts: 1, baselines: [{ events: 2100 }] });
  await define({ metrics: [{ metric: "bleu", tokenizer: "char" }] });
  await send(answers(10));
  expect(await view()).toMatchObject({
    alerts: [{ state: "resolved", resolution: "rule_changed" }],
    baselines: [{ value: null, events: 10 }],
    windows: [{}, {}],
  });
});

test("a custom metric whose code changed starts a new baseline, though the spec is the same", async () => {
  const own = (version: number) => ({
    metrics: [{ name: "own", version, range: [0, 1] as const, score: () => 1 }],
  });
  const { send, view, redeploy } = await monitored({ metrics: ["own"] }, own(1));
  await send(answers(5));
  redeploy(settingsOf({}, own(2)));
  await send(answers(3));
  expect((await view()).baselines).toMatchObject([{ events: 3 }]);
});

test.each([
  ["metrics: [blue]", 'did you mean "bleu"'],
  ["monitor: {}", "must name its `metrics`"],
  ["metrics: [bleu]\nmonitor: { window: 60 }", "monitor.window: expected a time such as"],
  ["metrics: [bleu]\nmonitor: { store_txt: false }", 'did you mean "store_text"'],
  ["metrics: [bleu]\nmonitor: { alerts: [{ metric: blue }] }", 'did you mean "bleu"'],
  ["metrics: [bleu]\nmonitor: { alerts: [{ metric: bleu, baseline: 85 }] }", "85 is outside"],
  ["metrics: [bleu]\nmonitor: { alerts: [{ metric: bleu, silence: 1h }] }", "expected one of"],
])("a spec that never worked refuses events with its fault: %j", async (spec, fault) => {
  const { post, view } = await monitored(spec);
  await expect(post(answers(1))).rejects.toThrow(fault);
  expect(await view()).toMatchObject({
    status: "broken",
    error: { message: expect.stringContaining(fault) },
  });
});

test("a spec that breaks raises an alert, and its last good form goes on", async () => {
  const { send, define, view, announced } = await monitored("metrics: [bleu]");
  await define("metrics: [bleu");
  await send(answers(3));
  expect(await view()).toMatchObject({ status: "broken", events: { scored: 3 } });
  await define("metrics: [bleu]");
  expect(announced()).toEqual(["opened spec", "resolved spec"]);
});

test("a spec that is gone for a moment keeps its baseline and alert; one that stays gone does not", async () => {
  const spec = { metrics: ["exact_match"], monitor: { alerts: [{ metric: "exact_match", baseline: 0.9 }] } };
  const { runtime, send, define, pass, view, announced } = await monitored(spec);
  const remove = () =>
    runtime
      .bucket("inbox")
      .delete("monitors/bot/evalweir.yaml")
      .then(() => pass(1000));
  await send(answers(50, 0));
  await remove();
  await define(spec);
  expect([(await view()).baselines[0]!.events, announced()]).toEqual([50, ["opened drift"]]);
  await remove();
  await pass(5000);
  expect(await view()).toMatchObject({ status: "deleted", alerts: [{ resolution: "rule_changed" }] });
});

test("a window's usage covers every call, also those whose reply could not be used", async () => {
  let calls = 0;
  const models = { judge: () => (calls++ === 0 ? "Hm." : '{"explanation":"Fine.","score":5}') };
  const spec = { metrics: ["fluency"], judge: { model: "custom:judge", samples: 1 } };
  const { send, pass, result, everWritten } = await monitored(spec, { models });
  for (const prompt of ["a", "b"]) await send(answers(1, 1, { prompt }));
  await pass(2 * HOUR);
  expect((await result()).run.usage).toMatchObject({
    calls: 3,
    model_versions: { "custom:judge": [expect.any(String)] },
  });
  expect(everWritten.join()).not.toContain("model-usage");
});

test("the day's budget is spread over the day, and what it skips raises no alert", async () => {
  let calls = 0;
  const models = { judge: () => (calls++, '{"explanation":"Fine.","score":5}') };
  const { send, pass, view, announced, result } = await monitored(
    {
      metrics: ["fluency", "exact_match"],
      judge: { model: "custom:judge", samples: 1 },
      max_calls: 240,
      monitor: { alerts: [{ metric: "fluency", baseline: 4.9 }, { silence: "90m" }] },
    },
    { models },
  );
  const burst = (): object[] => answers(100).map((event) => ({ ...event, prompt: event.id }));
  await send(burst());
  expect((await view()).events).toMatchObject({ scored: 11, skipped: 89, failed: 0 });
  await pass(HOUR);
  await send(burst());
  await pass(HOUR);
  expect([calls, announced()]).toEqual([21, []]);
  const { statistics, run } = await result(1);
  expect(statistics).toMatchObject({ fluency: { scored: 11, failed: 0 }, exact_match: { scored: 100 } });
  expect(run).toMatchObject({ status: "succeeded", usage: { calls: 11 } });
});

test("a replay that is scored in any order has an alert for each bad window, on that window alone", async () => {
  const { post, waiting, drain, pass, view } = await monitored(
    watching({ metric: "exact_match", threshold: 0.7 }),
  );
  const hours = Array.from({ length: 40 }, (_, hour) => new Date(Date.UTC(2029, 11, 1, hour)).toISOString());
  const bad = [5, 7, 20, 39].map((hour) => hours[hour]!);
  for (const timestamp of hours)
    for (const half of [0, 1]) await post(answers(10, bad.includes(timestamp) ? half : 1, { timestamp }));
  waiting.reverse();
  await drain();
  await pass(MINUTE);
  expect((await view()).alerts.toReversed()).toMatchObject(
    bad.map((since) => ({ since, events: 20, value: 0.5 })),
  );
});

test("bad events from last week are held against their own window, and not the live one", async () => {
  const { send, pass, view } = await monitored(
    watching({ metric: "exact_match", threshold: 0.7 }, { metric: "exact_match", baseline: 0.9 }),
  );
  await send(answers(20));
  await send(answers(60, 0, { timestamp: "2029-12-25T00:00:00Z" }));
  await pass(2 * HOUR);
  expect((await view()).alerts).toMatchObject([
    { since: "2029-12-25T00:00:00.000Z", events: 60, state: "resolved" },
  ]);
});

test("late events that spoil a past window raise its alert, once", async () => {
  const { send, pass, announced } = await monitored(watching({ metric: "exact_match", threshold: 0.7 }));
  const late = () => answers(20, 0, { timestamp: "2030-01-01T00:30:00Z" });
  for (const events of [answers(10), answers(10), late(), late()]) {
    await send(events);
    await pass(HOUR + MINUTE);
  }
  expect(announced()).toEqual(["opened threshold", "resolved threshold"]);
});
