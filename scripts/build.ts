/** Writes `dist/`, apart from the types. Loading some 400 modules one by one would double a small run's time. */
import { readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "rolldown";
import { buildPages } from "./build-pages.ts";
import { licencesOf } from "./licences.ts";

const ROOT = join(import.meta.dirname, "..");
const DIST = join(ROOT, "dist");
/** The packages that a plain run needs. All others stay outside. */
const INLINED = [
  "@exodus/bytes",
  "cli-table3",
  "commander",
  "fastest-levenshtein",
  "p-limit",
  "p-map",
  "p-timeout",
  "yaml",
  "zod",
];
/** Each chunk is one file: these modules, with all that they import and no earlier chunk has. */
const CHUNKS = {
  // Apart, so that it runs before any code that an old Node would fail on.
  "node-version": ["shared/library/node-version.ts"],
  // For every process and worker thread.
  scoring: [
    "shared/runs/scorer/score-batch.ts",
    "shared/scoring/runtime.ts",
    "shared/spec/settings.ts",
    "shared/service/threads/heartbeat.ts",
  ],
  "local-backend": ["shared/backends/local/index.ts"],
  // For the functions, and for the main thread on one machine.
  stages: ["shared/service/routes.ts", "shared/vertex/output-files.ts"],
  // For the command line and the library. Each further file costs as much as scoring 50 rows.
  host: ["shared/service/evaluations.ts", "shared/service/local-files.ts"],
  main: ["cli/main.ts"],
};

const { dependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")) as {
  dependencies: object;
};
const outside = Object.keys(dependencies).filter((name) => !INLINED.includes(name));
const groups = Object.entries(CHUNKS).map(([name, modules], at, all) => {
  // This throws for a module that has moved, whose chunk would otherwise fall apart unnoticed.
  const files = modules.map((module) => realpathSync(join(ROOT, module)));
  return { name, test: (id: string) => files.includes(id), priority: all.length - at };
});

// All in one folder, since the worker is looked for beside the code that starts it.
const built = await build({
  cwd: ROOT,
  input: {
    cli: "cli/bin.ts",
    functions: "functions/index.ts",
    library: "shared/library/index.ts",
    "scorer-worker": "shared/service/threads/scorer-worker.ts",
    "event-worker": "shared/service/threads/event-worker.ts",
    "sandbox-process": "shared/spec/sandbox/sandbox-process.ts",
    watchdog: "shared/spec/sandbox/watchdog.ts",
  },
  platform: "node",
  external: outside.map((name) => new RegExp(`^${RegExp.escape(name)}(/|$)`)),
  output: { dir: DIST, cleanDir: true, comments: false, codeSplitting: { groups } },
});
writeFileSync(join(DIST, "bundle.json"), JSON.stringify(await buildPages()));
writeFileSync(join(DIST, "LICENSES.txt"), licencesOf(built));
