/** The fault simulation at length: `node bench/faults.ts [SCHEDULES]`. */
import { simulate } from "../test/runs/faults/simulation.ts";

const schedules = Number(process.argv[2] ?? 10_000);
const counts: Record<string, number> = {};
for (let seed = 1; seed <= schedules; seed++) {
  const { ending, faultCounts } = await simulate(seed).catch((cause: unknown) => {
    throw new Error(`seed ${seed} broke a guarantee`, { cause });
  });
  for (const [key, count] of Object.entries({ [`ended as ${ending}`]: 1, ...faultCounts })) {
    counts[key] = (counts[key] ?? 0) + count;
  }
}
console.log(`${schedules} schedules kept every guarantee`);
console.table(counts);
