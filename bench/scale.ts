/** Time and peak memory of `evalweir run` at ten times the rows: `node bench/scale.ts DATA_FOLDER`. Needs 12 GB of disk. */
import { rmSync } from "node:fs";
import { inputFile } from "./support/inputs.ts";
import { EVALWEIR, inScratch, MACHINE, sized, timeProcess } from "./support/measure.ts";

const PRINT_PEAK = `data:text/javascript,import { isMainThread } from "node:worker_threads";
  if (isMainThread) process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS));`;

console.log(`${MACHINE}\n\n| Rows | Time | Peak memory |\n|---|---|---|`);
for (const rows of sized([1_000_000, 10_000_000], [100])) {
  const input = await inputFile(process.argv[2]!, "sentences", rows);
  const [node, bin] = EVALWEIR as [string, string];
  const { seconds, stdout, stderr } = await inScratch((home) =>
    timeProcess([node, "--import", PRINT_PEAK, bin, "run", input, "--home", home, "--json"]),
  );
  if (JSON.parse(stdout).statistics.bleu.scored !== rows) throw new Error("rows are missing");
  const megabytes = Math.round(Number(/peak (\d+)/.exec(stderr)![1]) / 1024);
  console.log(`| ${rows} | ${seconds.toFixed(1)} s | ${megabytes} MB |`);
  if (rows > 1_000_000) rmSync(input);
}
