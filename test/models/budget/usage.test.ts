import { expect, test, vi } from "vitest";
import { readUsage, UsageMeter } from "../../../shared/models/budget/usage.ts";
import { ManualClock, MemoryStore } from "../../fakes/memory-backend.ts";
import { viewOf } from "../setup.ts";

/** Makes calls one by one. Returns the writes, and by how many calls the stored usage was ahead at most. */
async function record(callsRecordedAhead: number, seconds: number, callsPerSecond: number) {
  const clock = new ManualClock();
  const store = new MemoryStore(clock);
  const commit = vi.fn(store.commit.bind(store));
  const meter = new UsageMeter({
    store: viewOf(store, { commit }),
    clock,
    account: "run",
    callsRecordedAhead,
  });
  let ahead = 0;
  for (let call = 1; call <= seconds * callsPerSecond; call++) {
    const entry = meter.open(0);
    await entry.record();
    const { calls } = await readUsage(store, "run");
    expect(calls).toBeGreaterThanOrEqual(call);
    ahead = Math.max(ahead, calls - call);
    entry.close({ calls: 1 });
    if (call % callsPerSecond === 0) await meter.save();
  }
  expect((await readUsage(store, "run")).calls).toBe(seconds * callsPerSecond);
  return { ahead, writes: commit.mock.calls.length };
}

test("calls are recorded ahead by the set number, or by those of the last two seconds", async () => {
  expect(await record(0, 2, 100)).toMatchObject({ ahead: 0 });
  expect(await record(32, 20, 10)).toMatchObject({ ahead: 32 });
  const fast = await record(32, 5, 400);
  expect(fast.ahead).toBeLessThanOrEqual(800);
  expect(fast.writes).toBeLessThan(15);
});
