/** Scorers that share one budget and are killed at random, against a server that answers badly and bills for it. */
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { closeAccount } from "../../../shared/models/budget/usage.ts";
import { ModelSession } from "../../../shared/models/session.ts";
import { readModelSettings, type SessionOptions } from "../../../shared/models/settings.ts";
import type { Store } from "../../../shared/ports/store.ts";
import type { Clock } from "../../../shared/util/clock.ts";
import { ProcessState } from "../../../shared/util/process-state.ts";
import { type Behaviour, BEHAVIOURS, billingServer, PRICE } from "../../fakes/billing-server.ts";
import { MemoryStore } from "../../fakes/memory-backend.ts";
import { viewOf } from "../../fakes/processes.ts";
import { seeded } from "../../stats/simulation.ts";

const LIVES = 4;
const ROWS = 40;

/** A call's deadline is a real timer. On a busy machine it would pass before a socket had carried the call. */
const servers = new Map<string, (address: string, init: RequestInit) => Promise<Response>>();
const realFetch = fetch;
globalThis.fetch = (address, init) => {
  const direct = typeof address === "string" && servers.get(new URL(address).origin);
  return direct ? direct(address, init!) : realFetch(address, init);
};

/** Time passes only by sleeping, and a sleep is short. */
function hastyClock(): Clock {
  let now = Date.UTC(2030, 0, 1);
  return {
    now: () => now,
    async sleep(ms, signal) {
      const end = now + ms;
      await setTimeout(ms / 200, undefined, { signal });
      now = Math.max(now, end);
    },
  };
}

/** `tamper` changes what the scorers see of the store, to show that the checks can fail. */
export async function simulate(seed: number, tamper = (store: Store) => store) {
  const random = seeded(seed);
  const pick = <T>(choices: readonly T[]) => choices[Math.floor(random() * choices.length)]!;
  const model = pick(["openai:small", "gemini-3.5-flash-lite"]);
  const isPriced = model.startsWith("gemini") || random() < 0.7;
  const budget = { usd: pick([0.02, 0.2, 1, 5]), maxCalls: pick([10, 60, 200]) };
  const [isJudge, callsRecordedAhead, scorers] = [random() < 0.75, pick([0, 32]), pick([1, 2, 4])];
  const troubles = [pick(BEHAVIOURS), pick(BEHAVIOURS), pick(BEHAVIOURS)];
  const [goodAtFirst, troubleShare] = [pick([0, 10, 40]), pick([0.1, 0.5, 1])];

  const clock = hastyClock();
  await using server = await billingServer((call): Behaviour =>
    call < goodAtFirst || random() > troubleShare ? "good" : pick(troubles),
  );
  servers.set(server.url, server.fetchDirectly);
  // A later test's server may get the same port.
  using cleanUp = new DisposableStack();
  cleanUp.defer(() => servers.delete(server.url));
  const prices = JSON.stringify(isPriced ? { [model]: PRICE } : {});
  const env = { ...server.env, EVALWEIR_PRICES: prices, EVALWEIR_CALL_TIMEOUT_SECONDS: "0.1" };
  const store = new MemoryStore(clock);
  const shared = {
    clock,
    settings: readModelSettings(env),
    account: "run",
    generationScope: "run",
    cache: { read: true, write: true },
    budget,
    callsRecordedAhead,
  };
  let [kills, stops] = [0, 0];

  /** One process. A kill comes just before or just after one of its writes, or at a call's arrival. */
  async function live(name: string, stepsLeft: number) {
    const killed = new AbortController();
    const step = () => {
      if (stepsLeft-- !== 0) return;
      kills++;
      killed.abort(new Error("killed"));
    };
    const own = tamper(store);
    const view = viewOf(own, {
      async commit(writes) {
        step();
        killed.signal.throwIfAborted();
        const done = await own.commit(writes);
        step();
        killed.signal.throwIfAborted();
        return done;
      },
    });
    server.events.on("call", step);
    const options: SessionOptions = {
      ...shared,
      store: view,
      state: new ProcessState(),
      signal: killed.signal,
    };
    const sessions = [new ModelSession(options), new ModelSession(options)];
    const rows = Array.from({ length: ROWS }, async (_, row) => {
      const messages = [{ role: "user" as const, text: `${name} ${row} ${"word ".repeat(row * 20)}` }];
      await setTimeout(row);
      const cache = isJudge ? { sample: 0 } : { row, column: "response" };
      return sessions[row % 2]!.ask({ model, messages }, { parse: ({ text }) => text, cache });
    });
    const ends = await Promise.allSettled(rows);
    if (ends.some((end) => end.status === "rejected" && end.reason.code === "budget_exhausted")) stops++;
    await Promise.allSettled(sessions.map((session) => session.close()));
    server.events.off("call", step);
    return killed.signal.aborted;
  }

  const lifespans = Array.from({ length: scorers }, () =>
    Array.from({ length: LIVES }, (_, life) => (life < LIVES - 1 ? Math.floor(random() * 100) : Infinity)),
  );
  await Promise.all(
    lifespans.map(async (steps, scorer) => {
      for (const each of steps) if (!(await live(`scorer ${scorer}`, each))) return;
    }),
  );

  const usage = await closeAccount(store, clock, "run");
  const bill = server.bill();
  const facts = JSON.stringify({ seed, model, budget, troubles, bill, usage });
  assert(usage.calls >= bill.calls, `usage hides calls: ${facts}`);
  if (isPriced) {
    assert(usage.usd >= bill.usd - 1e-6, `usage is under the bill: ${facts}`);
    assert(bill.usd <= budget.usd + bill.dearestCall, `the bill passed the budget: ${facts}`);
  } else {
    assert(bill.calls <= budget.maxCalls, `the calls passed max_calls: ${facts}`);
  }
  const share = isPriced ? bill.usd / budget.usd : bill.calls / budget.maxCalls;
  return { calls: bill.calls, kills, wasStopped: stops > 0, share };
}
