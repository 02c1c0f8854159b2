// Times `compare` and `export` on two runs of a million rows, and exits with 1 if `compare` misses its goal.
// The case `small-heap` checks that a result of over 600 MB goes through every command with a far smaller heap.
// Usage: npm run build && node bench/compare.ts DATA_FOLDER [ROWS | small-heap]
import assert from "node:assert/strict";
import { createReadStream, createWriteStream, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { EXPORT_FORMATS } from "../shared/spec/gate.ts";
import { checkGoal, EVALWEIR, inScratch, MACHINE, timeProcess } from "./support/measure.ts";

const GOAL = { seconds: 10, megabytes: 500 };
const SMALL_HEAP = { rows: 1_500_000, heapMegabytes: 192, resultMegabytes: 600 };
const REPORT_USAGE = `data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))`;

const [data, size = "1000000"] = process.argv.slice(2);
if (data === undefined) throw new Error("Usage: node bench/compare.ts DATA_FOLDER [ROWS | small-heap]");
const isSmallHeap = size === "small-heap";
const rows = isSmallHeap ? SMALL_HEAP.rows : Number(size);

/** A real system's rows over and over, each made distinct, and in an order of their own. */
function* lines(system: string, step: number) {
  const real = readFileSync(join(data!, `${system}.jsonl`), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  for (let place = 0; place < rows; place++) {
    const id = (place * step) % rows;
    const { source, response, reference } = real[id % real.length];
    yield `${JSON.stringify({ id, source: `${source} ${id}`, response, reference })}\n`;
  }
}

async function linesIn(file: string) {
  let count = 0;
  for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) {
    for (let at = chunk.indexOf("\n"); at >= 0; at = chunk.indexOf("\n", at + 1)) count++;
  }
  return count;
}

await inScratch(async (folder) => {
  const [node, bin] = EVALWEIR as [string, string];
  const heap = isSmallHeap ? [`--max-old-space-size=${SMALL_HEAP.heapMegabytes}`] : [];
  const evalweir = (...args: string[]) =>
    timeProcess([node, ...heap, "--import", REPORT_USAGE, bin, ...args, "--home", folder]);

  async function evaluate(system: string, step: number) {
    const file = join(folder, "rows.jsonl");
    await pipeline(lines(system, step), createWriteStream(file));
    const { stdout } = await measure(
      `run ${system}`,
      "run",
      file,
      "--metrics",
      "bleu,rouge_l,exact_match",
      "--json",
    );
    return JSON.parse(stdout).run.output as string;
  }

  async function measure(name: string, ...args: string[]) {
    const { seconds, stdout, stderr } = await evalweir(...args);
    const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(stderr.trim().split("\n").at(-1)!);
    const [megabytes, cpu] = [maxRSS / 1024, (userCPUTime + systemCPUTime) / 1e6];
    console.log(`${name}: ${seconds.toFixed(1)} s (${cpu.toFixed(1)} s of CPU), ${megabytes.toFixed(0)} MB`);
    return { stdout, met: seconds < GOAL.seconds && megabytes < GOAL.megabytes };
  }

  const runs = [await evaluate("mt-en-de", 1), await evaluate("mt-en-de-b", 7919)];
  const megabytes = statSync(join(runs[0]!, "result.json")).size / 2 ** 20;
  console.log(`${rows} rows and ${megabytes.toFixed(0)} MB a run, on ${MACHINE}`);
  const compared = [
    await measure("compare by id", "compare", ...runs, "--json"),
    await measure("compare by inputs", "compare", ...runs, "--json", "--pair-by", "source,reference"),
  ];
  for (const { stdout } of compared) assert.equal(JSON.parse(stdout).candidates[0].metrics.bleu.pairs, rows);
  const out = join(folder, "out");
  for (const format of EXPORT_FORMATS) {
    const { stdout } = await measure(
      `export ${format}`,
      "export",
      runs[0]!,
      "--format",
      format,
      "--out",
      out,
    );
    const tableLines = { csv: rows + 1, jsonl: rows, bigquery: rows }[format as string];
    if (tableLines) assert.equal(await linesIn(stdout.split("\n")[0]!), tableLines);
    rmSync(out, { recursive: true });
  }
  assert(statSync(join(runs[0]!, "report.html")).size < 5e6, "the report is over 5 MB");
  if (isSmallHeap)
    assert(megabytes > SMALL_HEAP.resultMegabytes, "the result is too small to prove anything");
  else checkGoal(compared.every(({ met }) => met));
});
