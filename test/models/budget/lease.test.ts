import { expect, test } from "vitest";
import { BudgetLease } from "../../../shared/models/budget/lease.ts";
import { balanceOf, changeLedgers } from "../../../shared/models/budget/ledgers.ts";
import { Refusal } from "../../../shared/util/errors.ts";
import { ProcessState } from "../../../shared/util/process-state.ts";
import { MemoryStore } from "../../fakes/memory-backend.ts";
import { fastClock } from "../../fakes/processes.ts";

test("the large hold of a first call is given back at once, so that a later kill does not forfeit it", async () => {
  const clock = fastClock(1);
  const access = { store: new MemoryStore(clock), clock, state: new ProcessState() };
  const lease = new BudgetLease(access, ["run"]);
  const hold = (most: number, isUntried: boolean) =>
    lease.hold({
      limits: [{ limit: 1000, refusal: () => new Refusal("budget_exhausted", "spent") }],
      quote: () => ({ most, likely: 1, isUntried }),
      signal: new AbortController().signal,
    });
  (await hold(300, true)).settle(2);
  await hold(10, false);

  const afterKill = { ...access, hasExited: () => true };
  const forfeited = () =>
    changeLedgers(access, ["run"], ([ledger], now) => balanceOf(ledger!, now, afterKill).spent);
  await expect.poll(forfeited).toBeLessThan(30);
  expect(await forfeited()).toBeGreaterThanOrEqual(12);
});
