/**
 * Times the rows route of `serve` on a large run: `node bench/rows.ts DATA_FOLDER [ROWS]`. Linux only.
 * Each answer is checked against a plain pass over the result.
 */
import assert from "node:assert/strict";
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import { setTimeout } from "node:timers/promises";
import { randomAt } from "../shared/stats/random.ts";
import { spawnServe } from "../test/support/serve.ts";
import { inputFile } from "./support/inputs.ts";
import {
  checkGoal,
  cpuSecondsOf,
  EVALWEIR,
  inScratch,
  MACHINE,
  megabytesOf,
  timeProcess,
} from "./support/measure.ts";

const ROWS = Number(process.argv[3] ?? 1_000_000);
const MAX_MEGABYTES = 500;
const TOPICS = ["billing", "shipping", "returns", "account", "other"];
const WANTED = `case-${ROWS - 7}`;
const has = (row: any, text: string) => `${row.response}\n${row.reference}`.toLowerCase().includes(text);

/** Each query, its goal in milliseconds, and the rows that it must find. */
const QUERIES: [query: string, goal: number, matches?: (row: any) => boolean][] = [
  [`id=${WANTED}`, 100, (row) => row.id === WANTED],
  ["sort=bleu", 300],
  [`sort=-bleu&page_token=${ROWS >> 1}`, 300],
  ["sort=-exact_match", 300],
  ["sort=cost", 300],
  ["where=bleu<0.2", 300, (row) => row["bleu/score"] < 0.2],
  ["where=slice:topic=billing&sort=-bleu", 300, (row) => row.topic === "billing"],
  ["where=cost>0.5&where=topic!=other", 300, (row) => row.cost > 0.5 && row.topic !== "other"],
  ["where=*/status=failed", 300, () => false],
  ["sort=-id", 300],
  ["sort=response", 300],
  ["where=reference=nothing", 300, () => false],
  ["search=police", 3000, (row) => has(row, "police")],
  ["search=können", 3000, (row) => has(row, "können")],
  ["search=the", 3000, (row) => has(row, "the") || row.topic === "other"],
  ["search=no such text", 3000, () => false],
];

const linesOf = (path: string) => createInterface({ input: createReadStream(path), crlfDelay: Infinity });

async function* dataset() {
  for await (const line of linesOf(await inputFile(process.argv[2]!, "sentences", ROWS))) {
    const { id, ...texts } = JSON.parse(line);
    const more = { topic: TOPICS[id % TOPICS.length], cost: Number(randomAt(id).toFixed(4)) };
    yield `${JSON.stringify({ id: `case-${id}`, ...texts, ...more })}\n`;
  }
}

async function serve(home: string, run: string) {
  const server = await spawnServe(["--home", home]);
  const url = `${server.url}/v1/runs/${run}`;
  async function time(path: string) {
    const [started, cpu] = [performance.now(), cpuSecondsOf(server.pid)];
    const answer: any = await (await fetch(url + path)).json();
    assert.equal(answer.error, undefined);
    return { answer, ms: performance.now() - started, cpuMs: 1000 * (cpuSecondsOf(server.pid) - cpu) };
  }
  return { ...server, time };
}

await inScratch(async (home) => {
  const input = join(home, "rows.jsonl");
  await pipeline(dataset, createWriteStream(input));
  const ran = await timeProcess([
    ...EVALWEIR,
    "run",
    input,
    "--home",
    home,
    "--json",
    "--set",
    "slice_by=topic",
  ]);
  const { id, output } = JSON.parse(ran.stdout).run;
  assert(!existsSync(join(output, "index")), "the run spent time on an index");
  const totals = QUERIES.map(() => 0);
  for await (const line of linesOf(join(output, "result.json"))) {
    if (!line.startsWith('{"id"')) continue;
    const row = JSON.parse(line.replace(/,$/, ""));
    QUERIES.forEach(([, , matches], i) => (totals[i]! += Number(matches?.(row) ?? true)));
  }
  console.log(
    `${MACHINE}\n\n${ROWS} rows, evaluated in ${ran.seconds.toFixed(1)} s. A run builds no index.\n`,
  );

  {
    await using server = await serve(home, id);
    await server.time("");
    const building = server.time("/rows");
    let slowest = 0;
    do slowest = Math.max(slowest, (await server.time("")).ms);
    while (!(await Promise.race([building, setTimeout(100)])));
    const { ms, cpuMs } = await building;
    console.log(`The first request builds the index: ${ms.toFixed(0)} ms (CPU ${cpuMs.toFixed(0)} ms).`);
    console.log(`The slowest other request meanwhile: ${slowest.toFixed(0)} ms.\n`);

    console.log(
      "| Query | First time | Its CPU time | Then | Its CPU time | Goal |\n|---|---|---|---|---|---|",
    );
    for (const [i, [query, goal]] of QUERIES.entries()) {
      const first = await server.time(`/rows?${query}`);
      assert.equal(first.answer.total, totals[i], query);
      const again = await Array.fromAsync([1, 2, 3], () => server.time(`/rows?${query}`));
      const { ms, cpuMs } = again.sort((a, b) => a.ms - b.ms)[1]!;
      // A search is remembered, so only its first time counts.
      const isMet = checkGoal((query.startsWith("search") ? first.ms : ms) <= goal);
      const cells = [first.ms, first.cpuMs, ms, cpuMs, goal]
        .map((time) => `${time.toFixed(0)} ms`)
        .join(" | ");
      console.log(`| \`${query}\` | ${cells}${isMet ? "" : ", missed"} |`);
    }
    const peak = megabytesOf(server.pid, "VmHWM");
    console.log(`\nPeak memory: ${peak.toFixed(0)} MB${checkGoal(peak < MAX_MEGABYTES) ? "" : ", missed"}.`);
  }
  await using restarted = await serve(home, id);
  const { ms } = await restarted.time(`/rows?id=${WANTED}`);
  console.log(`A row by id after a restart, from the stored index: ${ms.toFixed(0)} ms.`);
});
