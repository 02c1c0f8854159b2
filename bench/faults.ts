/** The fault simulations at length, on every core: `node bench/faults.ts [SCHEDULES] [runs|monitors|traces]`. */
import { availableParallelism } from "node:os";
import { isMainThread } from "node:worker_threads";
import pMap from "p-map";
import { Tinypool } from "tinypool";

const SIMULATIONS = {
  runs: async () => (await import("../test/runs/faults/simulation.ts")).simulate,
  monitors: async () => (await import("../test/monitors/faults/simulation.ts")).simulateMonitor,
  traces: async () => (await import("../test/monitors/faults/traces.ts")).simulateTraces,
};

/** A worker thread's task: one schedule, and what happened in it. */
export default async function play({ name, seed }: { name: keyof typeof SIMULATIONS; seed: number }) {
  const { ending, faultCounts } = await (await SIMULATIONS[name]())(seed);
  return { [`ended as ${ending}`]: 1, ...faultCounts };
}

if (isMainThread) {
  const [, , count = "10000", only] = process.argv;
  const seeds = Array.from({ length: Number(count) }, (_, i) => i + 1);
  const chosen = Object.keys(SIMULATIONS).filter((name) => only === undefined || name === only);
  if (chosen.length === 0) throw new Error("Name `runs`, `monitors` or `traces`, or leave it out for all.");

  // A thread takes as long to load as some schedules do.
  const threads = Math.min(availableParallelism(), Math.ceil(seeds.length / 20));
  const pool = new Tinypool({ filename: import.meta.url, minThreads: threads, maxThreads: threads });
  for (const name of chosen) {
    const counts: Record<string, number> = {};
    async function add(seed: number) {
      const happened: Record<string, number> = await pool.run({ name, seed }).catch((cause: unknown) => {
        throw new Error(`${name}: seed ${seed} broke a guarantee`, { cause });
      });
      for (const [key, times] of Object.entries(happened)) counts[key] = (counts[key] ?? 0) + times;
      if (seed % 500 === 0) console.error(`${name}: ${seed} schedules`);
    }
    await pMap(seeds, add, { concurrency: threads });
    console.log(`${name}: ${seeds.length} schedules kept every guarantee`);
    console.table(counts);
  }
  await pool.destroy();
}
