/** Writes `dist/`, apart from the types. Loading some 400 modules one by one would double a small run's time. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "rolldown";
import { buildPages } from "./build-pages.ts";
import { licencesOf } from "./licences.ts";

const ROOT = join(import.meta.dirname, "..");
const DIST = join(ROOT, "dist");
/** What every start needs. All other packages stay outside. */
const INLINED = [
  "cli-table3",
  "commander",
  "fastest-levenshtein",
  "jstat",
  "p-limit",
  "p-map",
  "p-timeout",
  "zod",
];
/** Each is one file, with all that it imports and no earlier one has. They are in the order of who needs them. */
const CHUNKS = {
  scoring: /shared.(runs.scorer.score-batch|spec.settings)\.ts$/,
  "local-backend": /shared.backends.local.index\.ts$/,
  "local-service": /shared.service.local-host\.ts$/,
};

const { dependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")) as {
  dependencies: object;
};
const outside = Object.keys(dependencies).filter((name) => !INLINED.includes(name));
const groups = Object.entries(CHUNKS).map(([name, test], at, all) => ({
  name,
  test,
  priority: all.length - at,
}));

// All in one folder, since the worker is looked for beside the code that starts it.
const built = await build({
  cwd: ROOT,
  input: {
    cli: "cli/bin.ts",
    functions: "functions/index.ts",
    library: "shared/library/index.ts",
    "scorer-worker": "shared/service/threads/scorer-worker.ts",
  },
  platform: "node",
  external: outside.map((name) => new RegExp(`^${RegExp.escape(name)}(/|$)`)),
  output: { dir: DIST, cleanDir: true, codeSplitting: { groups } },
});
writeFileSync(join(DIST, "bundle.json"), JSON.stringify(await buildPages()));
writeFileSync(join(DIST, "LICENSES.txt"), licencesOf(built));
