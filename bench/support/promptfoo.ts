/** promptfoo as the benchmarks run it: installed into .cache/ on first use, with everything that calls home turned off. */
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { install } from "../../test/support/python.ts";
import { ROOT } from "./measure.ts";

const VERSION = "0.126.0";
const FOLDER = join(ROOT, ".cache/promptfoo");

/** The command that evaluates this configuration, and its environment. */
export function promptfooEval(configuration: object, concurrency = 16) {
  const program = join(FOLDER, "node_modules/.bin/promptfoo");
  if (!existsSync(program))
    install("npm", "install", "--prefix", FOLDER, "--ignore-scripts", `promptfoo@${VERSION}`);
  const config = join(FOLDER, "config.json");
  writeFileSync(config, JSON.stringify(configuration));
  const quiet = ["TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION"].map((what) => [
    `PROMPTFOO_DISABLE_${what}`,
    "1",
  ]);
  const env: Record<string, string> = {
    ...Object.fromEntries(quiet),
    PROMPTFOO_CONFIG_DIR: join(FOLDER, "home"),
    PROMPTFOO_FAILED_TEST_EXIT_CODE: "0",
  };
  const options = ["--no-cache", "--no-write", "--no-table", "--no-progress-bar"];
  const node = [process.execPath, "--import", join(import.meta.dirname, "loopback-fetch.ts")];
  const command = [...node, program, "eval", "-c", config, ...options];
  return { command: [...command, "--max-concurrency", String(concurrency)], env };
}
