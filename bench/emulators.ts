/** A million rows through the functions, with three scorer processes: `node bench/emulators.ts DATA_FOLDER`. */
import { deepStrictEqual } from "node:assert";
import { deploy, timeUpload } from "./support/functions.ts";
import { inputFile } from "./support/inputs.ts";
import { EVALWEIR, inScratch, MACHINE, sized, timeProcess } from "./support/measure.ts";

const input = await inputFile(process.argv[2]!, "sentences", sized(1_000_000, 100));
const local = await inScratch((home) => timeProcess([...EVALWEIR, "run", input, "--home", home, "--json"]));
await using cloud = await deploy(3);
const { summary, seconds, cpuSeconds } = await timeUpload(cloud, input, {});
deepStrictEqual(summary.statistics, JSON.parse(local.stdout).statistics);
console.log(
  `${MACHINE}\n${seconds.toFixed(1)} s, with ${cpuSeconds.toFixed(1)} s of CPU in the functions; same figures as the CLI`,
);
