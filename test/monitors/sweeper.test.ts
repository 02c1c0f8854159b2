import { expect, test, vi } from "vitest";
import { z } from "zod";
import { advanceMonitor } from "../../shared/monitors/advance.ts";
import { type Rests, sweepMonitors } from "../../shared/monitors/sweeper.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../shared/util/clock.ts";
import { answers, monitored } from "./harness.ts";

test("an idle monitor is passed over, and still closes its window and checks its rules on time", async () => {
  const alerts = [{ silence: "95s" }, { metric: "exact_match", threshold: 0.5 }];
  const { runtime, clock, send, view, announced } = await monitored({
    metrics: ["exact_match"],
    monitor: { window: "70s", alerts },
  });
  await send(answers(10, 0));
  const [advance, rests] = [vi.fn(advanceMonitor), new Map() as Rests];
  async function sweepUntil(time: number) {
    while (clock.now() < time) await clock.advance(SECOND).then(() => sweepMonitors(runtime, advance, rests));
  }
  const sentAt = clock.now();
  await sweepUntil(Date.parse((await view()).windows[0]!.end) + 7 * SECOND);
  expect([(await view()).windows[0]!.output, announced()]).toEqual([
    expect.any(String),
    ["opened threshold"],
  ]);
  await sweepUntil(sentAt + 95 * SECOND);
  expect(announced()).toEqual(["opened threshold", "opened silence"]);
  expect(advance.mock.calls.length).toBeLessThan(12);
});

test("a backlog of large batches is folded in steps that fit a commit", async () => {
  const { post, waiting, handle, drain, view } = await monitored({
    metrics: ["exact_match"],
    slice_by: ["key"],
  });
  const keyed = () => answers(400).map((event, i) => ({ ...event, key: `${i}`.padEnd(99, "河") }));
  for (let batch = 0; batch < 60; batch++) {
    await post(keyed());
    await handle(waiting.pop()!);
  }
  await drain();
  expect((await view()).events.scored).toBe(24_000);
}, 60_000);

test("a model's new weights start a new baseline and a new window", async () => {
  const { runtime, define, send, view, pass } = await monitored({ metrics: ["exact_match"] });
  let installed = "a";
  runtime.settings.customMetrics.push({
    name: "neural",
    description: "",
    options: z.strictObject({ weights: z.string().optional() }),
    create: ({ weights }) => ({
      kind: "neural",
      inputs: [],
      range: [0, 1],
      signature: { weights: weights ?? "address" },
      pin: async () => ({ weights: installed }),
      score: async () => 1,
    }),
  });
  await define({ metrics: ["neural"] });
  await send(answers(5));
  installed = "b";
  await send(answers(3));
  await pass(HOUR + MINUTE);
  const { baselines, windows } = await view();
  expect(baselines).toMatchObject([{ events: 3 }]);
  expect(windows.map(({ statistics }) => statistics.neural!.signature).toSorted()).toEqual([
    "metric:neural|weights:a",
    "metric:neural|weights:b",
  ]);
});

test("a window's files go when its listing ends, and not before", async () => {
  const { runtime, clock, send, view, pass } = await monitored({ metrics: ["exact_match"] });
  const files = async () => (await Array.fromAsync(runtime.bucket("results").list("monitors/"))).length;
  await send(answers(3));
  await pass(2 * HOUR);
  for (const days of [31, 380]) {
    await clock.advance(days * DAY).then(() => sweepMonitors(runtime));
    expect([(await view()).windows.length, await files()]).toEqual([1, 3]);
  }
  await clock.advance(21 * DAY).then(() => sweepMonitors(runtime));
  expect([(await view()).windows.length, await files()]).toEqual([0, 0]);
});
