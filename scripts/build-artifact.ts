/**
 * Packs the built code into the zip file that every function is deployed from.
 * Usage: node scripts/build-artifact.ts OUT.zip [SETTINGS_MODULE]
 */
import { globSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { zipSync } from "fflate";
import { build } from "rolldown";
import { installArguments } from "../shared/metrics/neural/onnx-runtime.ts";
import { messageOf } from "../shared/util/errors.ts";

const ROOT = join(import.meta.dirname, "..");
/** The same code gives the same bytes, and so is not deployed again. */
const FIXED_TIME = "2020-01-01T00:00:00";

const read = (name: string): Buffer => readFileSync(join(ROOT, name));
const json = (value: unknown): Buffer => Buffer.from(`${JSON.stringify(value, null, 2)}\n`);

/** With nothing to build, and without the devDependencies, which the buildpack would install. */
function packageFiles(): Record<string, Buffer> {
  const { devDependencies: _, ...manifest } = JSON.parse(read("package.json").toString());
  const scripts = { "add-neural-runtime": ["npm", ...installArguments(undefined)].join(" ") };
  const lock = JSON.parse(read("package-lock.json").toString());
  delete lock.packages[""].devDependencies;
  const production = Object.entries<{ dev?: boolean }>(lock.packages).filter(([, { dev }]) => !dev);
  return {
    "package.json": json({ ...manifest, scripts }),
    "package-lock.json": json({ ...lock, packages: Object.fromEntries(production) }),
  };
}

/** Takes the module and all it imports, and no other file of its folder. "evalweir" stays the deployed one. */
async function bundleSettings(module: string | undefined): Promise<Uint8Array> {
  if (!module) return Buffer.from("export {};\n");
  const { output } = await build({
    input: resolve(module),
    cwd: resolve(module, ".."),
    platform: "node",
    external: ["evalweir"],
    write: false,
    output: { codeSplitting: false },
    // A package that is not installed is only a warning to rolldown, and would stop the deployed functions.
    onLog: (level, log, handle) => handle(log.code === "UNRESOLVED_IMPORT" ? "error" : level, log),
  }).catch((error: unknown) => {
    console.error(messageOf(error));
    process.exit(1);
  });
  return Buffer.from(output[0].code);
}

const [out, settings] = process.argv.slice(2);
const code = globSync("dist/*.*", { cwd: ROOT, exclude: ["dist/cli.js"] }).sort();
if (!out || code.length === 0) {
  console.error("Usage, after `npm run build`: node scripts/build-artifact.ts OUT.zip [SETTINGS_MODULE]");
  process.exit(2);
}
const files = {
  ...packageFiles(),
  "settings.js": await bundleSettings(settings),
  ...Object.fromEntries(["LICENSE", ...code].map((name) => [name, read(name)])),
};
writeFileSync(out, zipSync(files, { mtime: FIXED_TIME }));
