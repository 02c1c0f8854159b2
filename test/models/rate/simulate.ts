/** Runs rate limiters against a server's admission rule, on a simulated clock. */
import type { Rpm } from "../../../shared/models/model.ts";
import { RateLimiter } from "../../../shared/models/rate/rate-limiter.ts";
import { SharedRate } from "../../../shared/models/rate/shared-rate.ts";
import { backoffMs } from "../../../shared/models/retry-and-backoff.ts";
import { randomAt } from "../../../shared/stats/random.ts";
import { ManualClock, MemoryStore } from "../../fakes/memory-backend.ts";

export interface Scenario {
  /** 0 admits the call; anything else is the time to wait. */
  admit: (now: number) => number;
  rpm?: Rpm | Rpm[];
  processes?: number;
  minutes: number;
  /** Ends the simulation once this many are answered. Default: calls are always waiting. */
  rows?: number;
  /** Whether a 429 names the time to wait. */
  hints?: boolean;
  /** Default: 429. */
  status?: 429 | 503;
  seed?: number;
}

const ROWS_AT_ONCE = 600;

/** A call takes up to 20 ms to arrive. An answer then takes about 1 s, and a refusal about 50 ms. */
export async function simulate(scenario: Scenario) {
  const { admit, rpm = "auto", processes = 1, minutes, rows = Infinity, hints = true, seed = 0 } = scenario;
  const clock = new ManualClock(0);
  const store = new MemoryStore(clock);
  const counts = { refused: 0, writes: 0, started: 0, answered: 0, seconds: minutes * 60 };
  const acceptedAt: number[] = [];
  const commit = store.commit.bind(store);
  store.commit = (writes) => (counts.writes++, commit(writes));
  const stop = new AbortController();
  let place = seed * 1e7;
  const random = () => randomAt(place++);

  async function call(limiter: RateLimiter) {
    for (let failures = 0; ;) {
      const permit = await limiter.acquire(stop.signal);
      await clock.sleep(20 * random());
      const waitMs = admit(clock.now());
      if (waitMs) counts.refused++;
      else acceptedAt.push(clock.now());
      await clock.sleep((waitMs ? 50 : 1000) * (0.5 + random()));
      if (!waitMs) return permit.answered();
      if (scenario.status === 503) {
        permit.abandoned();
        await clock.sleep(backoffMs(++failures, random()));
      } else {
        permit.rateLimited(hints ? Math.ceil(waitMs / 1000) * 1000 : undefined);
        if (!hints) await clock.sleep(backoffMs(1, random()));
      }
      // As in a run, the fifth server error fails the row.
      if (failures === 5) return;
    }
  }

  async function work(limiter: RateLimiter) {
    while (counts.started++ < rows) {
      await call(limiter);
      if (++counts.answered === rows) counts.seconds = clock.now() / 1000;
    }
  }

  const limits = { maxConcurrency: 512, timeoutMs: 120_000, quotaWaitMs: 180_000 };
  const limiters = (Array.isArray(rpm) ? rpm : Array.from({ length: processes }, () => rpm)).map(
    (each) => new RateLimiter(new SharedRate(store, clock, "model", each), clock, limits),
  );
  for (const limiter of limiters) {
    for (let row = 0; row < Math.min(ROWS_AT_ONCE, rows / limiters.length); row++)
      work(limiter).catch(() => {});
    await clock.advance(3);
  }
  await clock.advance(minutes * 60_000 - 1 - clock.now());
  stop.abort();
  const { refused, writes, seconds } = counts;
  const accepted = acceptedAt.length;
  return { accepted, acceptedAt, refused, writes, seconds, refusedShare: refused / (accepted + refused) };
}
