import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ModelSession } from "../../../shared/models/session.ts";
import { readModelSettings } from "../../../shared/models/settings.ts";
import { ProcessState } from "../../../shared/util/process-state.ts";
import { MemoryStore } from "../../fakes/memory-backend.ts";
import { askAll, rows } from "../setup.ts";

const server = vi.hoisted(() => ({ jobs: [] as { text: string; done: number; answer(): void }[] }));

// In simulated time there is no network, so the SDK's place is taken by a list of jobs.
vi.mock("../../../shared/models/providers/openai.ts", () => ({
  openai: (_: unknown, { name }: any) => ({
    name,
    server: { address: "simulated" },
    connect: async () => ({
      generate: ({ messages: [{ text }] }: any, signal: AbortSignal) =>
        new Promise((resolve) => {
          const job = { text, done: 0, answer: () => resolve({ value: { text, toolCalls: [] } }) };
          server.jobs.push(job);
          signal.addEventListener(
            "abort",
            () => (server.jobs = server.jobs.filter((other) => other !== job)),
          );
        }),
    }),
  }),
}));

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** With default settings. The server works on `slots` calls at once, which share `cores`, and queues the rest. */
async function simulate(count: number, slots: number, cores: number, secondsFor: (text: string) => number) {
  const clock = {
    now: () => Date.now(),
    sleep: (ms: number) => new Promise<void>((wake) => setTimeout(wake, ms)),
  };
  const session = new ModelSession({
    state: new ProcessState(),
    store: new MemoryStore(clock),
    clock,
    settings: readModelSettings({}),
    account: "run",
    generationScope: "run",
    budget: { usd: 25, maxCalls: 10_000 },
    cache: { read: true, write: true },
    signal: new AbortController().signal,
  });
  let replies: string[] | undefined;
  void askAll(session, rows(count), { model: "openai:small" }).then((all) => (replies = all));
  let seconds = 0;
  for (; !replies; seconds += 5) {
    await vi.advanceTimersByTimeAsync(5000);
    const working = server.jobs.slice(0, slots);
    for (const job of working) job.done += 5 * Math.min(1, cores / working.length);
    for (const job of working) if (job.done >= secondsFor(job.text)) job.answer();
    server.jobs = server.jobs.filter((job) => job.done < secondsFor(job.text));
  }
  await session.close();
  return { replies, seconds };
}

test.each([
  [40, 1, 15],
  [40, 1, 50],
  [20, 1, 100],
  [40, 4, 15],
  [40, 4, 35],
  [20, 4, 70],
  [2, 4, 70],
])(
  "no row of %i is lost to a server with %i slots on one core, at %i s a call",
  async (count, slots, each) => {
    const { replies, seconds } = await simulate(count, slots, 1, () => each);
    expect(replies).toEqual(rows(count));
    expect(seconds).toBeLessThan(1.4 * count * each + 130);
  },
);

test("on a large server whose model thinks for long, a call that hangs fails alone and slows no other much", async () => {
  const { replies, seconds } = await simulate(80, Infinity, Infinity, (text) =>
    text === "row 3" ? Infinity : 50,
  );
  expect(replies).toEqual(rows(80).with(3, "RowFailure timed_out"));
  expect(seconds).toBeLessThan((80 * 50) / 3);
});

test("a server that never answers is not called one row at a time", async () => {
  const { replies, seconds } = await simulate(40, 1, 1, () => Infinity);
  expect(new Set(replies)).toEqual(new Set(["RowFailure timed_out"]));
  expect(seconds).toBeLessThan((40 * 120) / 2);
});
