import { expect, test } from "vitest";
import { createQuota } from "../../fakes/quota.ts";
import { askAll, echo, rows, setUp } from "../setup.ts";
import { simulate } from "./simulate.ts";

test.each([1, 4])(
  "%i processes share a set rate, with a write a second and no refusal",
  async (processes) => {
    const result = await simulate({ admit: createQuota({ calls: 600 }), rpm: 600, processes, minutes: 2 });
    expect(result.refused).toBe(0);
    expect(result.accepted).toBeGreaterThan(0.97 * 1200);
    expect(result.writes).toBeLessThan(130);
  },
);

test.each([
  ["sliding", 1],
  ["sliding", 4],
  ["fixed", 4],
  ["bucket", 1],
] as const)("auto finds a %s quota with %i processes", async (kind, processes) => {
  const result = await simulate({
    admit: createQuota({ calls: 600, kind }),
    rpm: "auto",
    processes,
    minutes: 5,
  });
  expect(result.accepted).toBeGreaterThan(0.95 * (kind === "bucket" ? 3600 : 3000));
  expect(result.refusedShare).toBeLessThan(0.02);
});

test("auto finds a quota whose 429s give no time to wait", async () => {
  const result = await simulate({
    admit: createQuota({ calls: 600 }),
    rpm: "auto",
    minutes: 5,
    hints: false,
  });
  expect(result.accepted).toBeGreaterThan(0.95 * 3000);
  expect(result.refusedShare).toBeLessThan(0.05);
});

test("a minute in which someone else emptied the quota is not taken for a small quota for long", async () => {
  const quota = createQuota({ calls: 600 });
  const admit = (now: number) => (now > 500 && now < 60_500 ? 60_500 - now : quota(now));
  const result = await simulate({ admit, rpm: "auto", minutes: 10 });
  expect(result.accepted).toBeGreaterThan(0.7 * 9 * 600);
});

test("a set rate above the quota gives way to it", async () => {
  const result = await simulate({ admit: createQuota({ calls: 600 }), rpm: 3000, minutes: 5 });
  expect(result.accepted).toBeGreaterThan(0.95 * 3000);
  expect(result.refusedShare).toBeLessThan(0.02);
});

test("auto keeps to a rate that another run has set", async () => {
  const result = await simulate({ admit: () => 0, rpm: [600, "auto"], minutes: 1 });
  expect(result.accepted).toBeLessThanOrEqual(600);
});

test("one stray 429 is soon forgotten", async () => {
  let calls = 0;
  const result = await simulate({ admit: () => (++calls === 2 ? 1000 : 0), rpm: "auto", minutes: 0.5 });
  expect(result.accepted).toBeGreaterThan(3000);
});

test("the odd 429 from shared capacity does not slow the rest", async () => {
  let calls = 0;
  const result = await simulate({
    admit: () => Number(++calls % 20 === 0),
    rpm: 1200,
    minutes: 1,
    hints: false,
  });
  expect(result.accepted).toBeGreaterThan(0.9 * 1200);
});

test("at 60 calls a minute and no set rate, every row is answered", async () => {
  const { server, open } = await setUp({ reply: echo, quota: { calls: 60 }, speed: 100 });
  expect(await askAll(open(), rows(80))).toEqual(rows(80));
  expect(server.calls.map(({ status }) => status)).toContain(429);
});

test("a tiny set rate does not lease the model for hours", async () => {
  const result = await simulate({ admit: () => 0, rpm: [0.001, 600], minutes: 2 });
  expect(result.accepted).toBeGreaterThan(400);
});
