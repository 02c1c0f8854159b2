/**
 * The rate control on `rpm: auto` against many kinds of quota and of random refusal, on a simulated clock.
 * node bench/quota-simulated.ts [MINUTES] [SEED]
 */
import { createQuota, lowestUse, type QuotaOptions, refuseAtRandom } from "../test/fakes/quota.ts";
import { simulate } from "../test/models/rate/simulate.ts";
import { percent } from "./support/measure.ts";

const [minutes = 3, seed = 0] = process.argv.slice(2).map(Number);
const SCORERS = [1, 4];
const KINDS: Record<string, (rpm: number) => QuotaOptions> = {
  "sliding minute": (calls) => ({ calls }),
  "fixed minute": (calls) => ({ calls, kind: "fixed" }),
  "bucket of a minute": (calls) => ({ calls, kind: "bucket" }),
  "fixed 10 s": (calls) => ({ calls: calls / 6, windowMs: 10_000, kind: "fixed" }),
  "bucket of 1 s": (calls) => ({ calls: calls / 60, windowMs: 1000, kind: "bucket" }),
};

async function onQuota(options: QuotaOptions, rpm: number, hints: boolean, processes: number) {
  const admit = createQuota(options);
  // A fixed window does not begin with the run.
  if (options.kind === "fixed") admit(-23_000);
  const { acceptedAt, refusedShare } = await simulate({ admit, processes, minutes, hints, seed });
  const used = lowestUse(
    acceptedAt,
    rpm,
    Math.ceil(minutes * 60),
    options.kind === "bucket" ? options.calls : 0,
  );
  return `${percent(used)} / ${percent(refusedShare)}`;
}

async function secondsAt(share: number, status: 429 | 503, processes: number, from: number): Promise<number> {
  const admit = refuseAtRandom(share, seed, from);
  return (await simulate({ admit, status, processes, rows: 2000, minutes, hints: false, seed })).seconds;
}

const quotas: Record<string, Record<string, string>> = {};
for (const [kind, optionsFor] of Object.entries(KINDS)) {
  for (const rpm of [60, 1200, 6000]) {
    const row = (quotas[`${kind}, ${rpm}`] = {} as Record<string, string>);
    for (const hints of [true, false]) {
      for (const processes of SCORERS)
        row[`${hints ? "wait named" : "no wait"}, ${processes}`] = await onQuota(
          optionsFor(rpm),
          rpm,
          hints,
          processes,
        );
    }
  }
}
console.log(`Lowest use of the quota from 30 s to ${minutes} minutes / calls refused, by scorers`);
console.table(quotas);

const times: Record<string, Record<string, string>> = {};
for (const share of [0.05, 0.2, 0.5]) {
  const row = (times[percent(share)] = {} as Record<string, string>);
  for (const from of [0, 3000]) {
    for (const processes of SCORERS) {
      const with429 = await secondsAt(share, 429, processes, from);
      const with503 = await secondsAt(share, 503, processes, from);
      row[`from ${from / 1000} s, ${processes}`] =
        `${with429.toFixed(1)} / ${with503.toFixed(1)} = ${(with429 / with503).toFixed(2)}`;
    }
  }
}
console.log("Seconds for 2,000 rows when calls are refused at random, with 429 / with 503, by scorers");
console.table(times);
