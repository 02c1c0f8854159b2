/**
 * Runs every benchmark once at a tiny size, to show that it still works: `node bench/smoke.ts DATA_FOLDER [FILE…]`.
 * Ragas, DeepEval, promptfoo and Vertex AI's SDK are left out: their versions are pinned, and they take minutes to install.
 * It needs a build, the emulators, and the small models that the reference check `neural` prepares.
 */
import { globSync } from "node:fs";
import { join, resolve } from "node:path";
import pMap from "p-map";
import { startEmulators } from "../test/cloud/emulators.ts";
import { ROOT, timeProcess } from "./support/measure.ts";

const [folder, ...chosen] = process.argv.slice(2);
if (!folder) throw new Error("Usage: node bench/smoke.ts DATA_FOLDER [FILE…]");
const data = resolve(folder);

/** Each benchmark's arguments. A size that is no argument shrinks through `sized`. */
const BENCHMARKS: Record<string, string[]> = {
  "peers.ts": [data, "small"],
  "answers.ts": [data],
  "interfaces.ts": [data],
  "comet/run.sh": [data, "4"],
  "budget.ts": ["2"],
  "builds.ts": [data, ROOT],
  "cold-start.ts": [],
  "compare.ts": [data, "100"],
  "cost.ts": [data],
  "home-size.ts": ["3"],
  "drift.ts": [],
  "emulators.ts": [data],
  "faithfulness.ts": [data],
  "faults.ts": ["2"],
  "intervals.ts": [],
  "gates.ts": [],
  "monitor.ts": ["--rate", "200", "--seconds", "1"],
  "otlp.ts": ["--rate", "500", "--seconds", "1"],
  "quota.ts": ["--minutes", "0.01", "--rows", "8", "--shares", "0.05"],
  "quota-simulated.ts": ["0.02"],
  "rows.ts": [data, "200"],
  "sample.ts": [data],
  "scale.ts": [data],
  "traces.ts": [data],
  "vertex.ts": [data],
};

const files = globSync(["*.ts", "*/run.sh"], { cwd: import.meta.dirname, exclude: ["smoke.ts"] });
const unlisted = [...files, ...chosen].filter((file) => !BENCHMARKS[file]);
if (unlisted.length > 0) throw new Error(`BENCHMARKS in bench/smoke.ts lacks ${unlisted.join(", ")}.`);

const emulators = await startEmulators();
const hosts = Object.entries(emulators.env).filter(([name]) => name.endsWith("_EMULATOR_HOST"));
const env = {
  ...Object.fromEntries(hosts),
  BENCH_SMOKE: "1",
  EVALWEIR_MODELS: join(ROOT, ".cache/neural/models"),
};

async function passes(file: string) {
  const interpreter = file.endsWith(".sh") ? "bash" : process.execPath;
  try {
    const command = [interpreter, join(import.meta.dirname, file), ...BENCHMARKS[file]!];
    const { seconds } = await timeProcess(command, env);
    console.log(`ran in ${seconds.toFixed(0)} s: ${file}`);
    return true;
  } catch (error) {
    console.log(`FAILED: ${(error as Error).message}`);
    return false;
  }
}

// Several mostly wait, so two would leave a core idle.
const outcomes = await pMap(chosen.length > 0 ? chosen : Object.keys(BENCHMARKS), passes, { concurrency: 3 });
await emulators.stop();
const failed = outcomes.filter((passed) => !passed).length;
console.log(`benchmarks: ${outcomes.length - failed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
