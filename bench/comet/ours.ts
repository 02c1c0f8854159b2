/** Times prepared models, once loaded and warm, on the rows that peer.py scored. */
import { readFile } from "node:fs/promises";
import type { Texts } from "../../shared/metrics/neural/neural-metric.ts";
import { scoreRows } from "../../shared/metrics/neural/prepare/score-rows.ts";

interface Timing {
  scores: number[];
  seconds: number;
  cpuSeconds: number;
}

/** A run hands the metric this many rows at a time, whereas the peer may sort them all. */
const BATCH_ROWS = 32;

const [models, peerFile, ...names] = process.argv.slice(2) as [string, string, ...string[]];
const peer = JSON.parse(await readFile(peerFile, "utf8")) as Timing & { rows: Texts[] };

async function time(model: string): Promise<Timing> {
  await scoreRows(models, model, [{ source: "Warm", response: "Warm up", reference: "Warming up" }]);
  const [start, cpuStart] = [performance.now(), process.cpuUsage()];
  const scores: number[] = [];
  for (let from = 0; from < peer.rows.length; from += BATCH_ROWS) {
    const scored = await scoreRows(models, model, peer.rows.slice(from, from + BATCH_ROWS));
    scores.push(...scored.map(({ score }) => score));
  }
  const { user, system } = process.cpuUsage(cpuStart);
  return { scores, seconds: (performance.now() - start) / 1000, cpuSeconds: (user + system) / 1e6 };
}

function figures({ scores, seconds, cpuSeconds }: Timing): Record<string, number> {
  const exact = {
    "rows/s": scores.length / seconds,
    "speed-up": peer.seconds / seconds,
    "CPU s": cpuSeconds,
    "largest difference": Math.max(...scores.map((score, i) => Math.abs(score - peer.scores[i]!))),
  };
  return Object.fromEntries(
    Object.entries(exact).map(([name, value]) => [name, Number(value.toPrecision(3))]),
  );
}

const table = { "unbabel-comet": figures(peer) } as Record<string, Record<string, number>>;
for (const name of names) table[`evalweir ${name}`] = figures(await time(name));
console.log(`${peer.rows.length} rows`);
console.table(table);
