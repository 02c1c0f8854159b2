import { expect, test } from "vitest";
import { createQuota, lowestUse, refuseAtRandom } from "../../fakes/quota.ts";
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

test.each([
  ["sliding", true, 4],
  ["sliding", false, 1],
  ["bucket", false, 1],
] as const)(
  "a %s quota is used from the first half minute (wait named: %s)",
  async (kind, hints, processes) => {
    const result = await simulate({
      admit: createQuota({ calls: 1200, kind }),
      hints,
      processes,
      minutes: 2,
    });
    expect(lowestUse(result.acceptedAt, 1200, 120, kind === "bucket" ? 1200 : 0)).toBeGreaterThan(0.95);
    expect(result.refusedShare).toBeLessThan(0.02);
  },
);

test.each([
  [0.05, 4, 0],
  [0.2, 1, 0],
  [0.5, 4, 0],
  [0.2, 1, 3000],
])(
  "a random %f of 429s takes %i processes about as long as 503s do, from %i ms",
  async (share, processes, from) => {
    const seconds = async (status: 429 | 503) => {
      const admit = refuseAtRandom(share, 0, from);
      return (await simulate({ admit, status, processes, rows: 1000, minutes: 2, hints: false })).seconds;
    };
    expect(await seconds(429)).toBeLessThan(1.5 * (await seconds(503)));
  },
);

test("a quota is found among random refusals", async () => {
  const [atRandom, quota] = [refuseAtRandom(0.2), createQuota({ calls: 600 })];
  const result = await simulate({ admit: (now) => atRandom(now) || quota(now), minutes: 3, hints: false });
  expect(result.accepted).toBeGreaterThan(0.95 * 1800);
  expect(result.refusedShare).toBeLessThan(0.3);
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
  // The server's minute begins once the quota is spent, so that a slow machine meets the 429 too.
  let spentAt: number | undefined;
  let calls = 0;
  const now = (): number => (++calls > 60 ? clock.now() - (spentAt ??= clock.now()) : 0);
  const { server, clock, open } = await setUp({ reply: echo, quota: { calls: 60 }, speed: 100, now });
  expect(await askAll(open(), rows(80))).toEqual(rows(80));
  expect(server.calls.map(({ status }) => status)).toContain(429);
});

test("a tiny set rate does not lease the model for hours", async () => {
  const result = await simulate({ admit: () => 0, rpm: [0.001, 600], minutes: 2 });
  expect(result.accepted).toBeGreaterThan(400);
});
