/** The fault simulations at length: `node bench/faults.ts [SCHEDULES] [runs|monitors|traces]`. */
import { simulateMonitor } from "../test/monitors/faults/simulation.ts";
import { simulateTraces } from "../test/monitors/faults/traces.ts";
import { simulate } from "../test/runs/faults/simulation.ts";

const [, , count = "10000", only] = process.argv;
const schedules = Number(count);
const all = Object.entries({ runs: simulate, monitors: simulateMonitor, traces: simulateTraces });
const chosen = all.filter(([name]) => only === undefined || name === only);
if (chosen.length === 0) throw new Error("Name `runs`, `monitors` or `traces`, or leave it out for all.");

for (const [name, play] of chosen) {
  const counts: Record<string, number> = {};
  for (let seed = 1; seed <= schedules; seed++) {
    const { ending, faultCounts } = await play(seed).catch((cause: unknown) => {
      throw new Error(`${name}: seed ${seed} broke a guarantee`, { cause });
    });
    for (const [key, times] of Object.entries({ [`ended as ${ending}`]: 1, ...faultCounts })) {
      counts[key] = (counts[key] ?? 0) + times;
    }
    if (seed % 500 === 0) console.error(`${name}: ${seed} schedules`);
  }
  console.log(`${name}: ${schedules} schedules kept every guarantee`);
  console.table(counts);
}
