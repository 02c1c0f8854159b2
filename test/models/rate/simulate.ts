import type { Rpm } from "../../../shared/models/model.ts";
import { RateLimiter } from "../../../shared/models/rate/rate-limiter.ts";
import { SharedRate } from "../../../shared/models/rate/shared-rate.ts";
import { ManualClock, MemoryStore } from "../../fakes/memory-backend.ts";

interface Scenario {
  /** 0 admits the call; anything else is the time to wait. */
  admit: (now: number) => number;
  rpm: Rpm | Rpm[];
  processes?: number;
  minutes: number;
  hints?: boolean;
}

/** Rate limiters that always have calls waiting, against a quota with 1 s replies, in simulated time. */
export async function simulate({ admit, rpm, processes = 1, minutes, hints = true }: Scenario) {
  const clock = new ManualClock(0);
  const store = new MemoryStore(clock);
  const counts = { accepted: 0, refused: 0, writes: 0 };
  const commit = store.commit.bind(store);
  store.commit = (writes) => (counts.writes++, commit(writes));
  const stop = new AbortController();

  async function work(limiter: RateLimiter) {
    for (;;) {
      const permit = await limiter.acquire(stop.signal);
      const waitMs = admit(clock.now());
      counts[waitMs ? "refused" : "accepted"]++;
      await clock.sleep(waitMs ? 20 : 1000);
      if (waitMs) permit.rateLimited(hints ? Math.ceil(waitMs / 1000) * 1000 : undefined);
      else permit.answered();
    }
  }

  for (const each of Array.isArray(rpm) ? rpm : Array.from({ length: processes }, () => rpm)) {
    const limits = { maxConcurrency: 512, timeoutMs: 120_000, quotaWaitMs: 180_000 };
    const limiter = new RateLimiter(new SharedRate(store, clock, "model", each), clock, limits);
    for (let worker = 0; worker < 200; worker++) work(limiter).catch(() => {});
    await clock.advance(3);
  }
  await clock.advance(minutes * 60_000 - 1 - clock.now());
  stop.abort();
  return { ...counts, refusedShare: counts.refused / (counts.accepted + counts.refused) };
}
