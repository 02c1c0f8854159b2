import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { extname, join } from "node:path";

/** What every page carries inside it, and the hashes by which its content security policy allows them. */
export interface Bundle {
  script: string;
  style: string;
  scriptHash: string;
  styleHash: string;
}

export const BUNDLE_FILE = "bundle.json";
const LIBRARIES = ["preact", "diff"];

let loaded: Bundle | undefined;

/** The build leaves the bundle beside this module. Run from source, it is made on first use. */
export function loadBundle(): Bundle {
  return (loaded ??=
    extname(import.meta.filename) === ".ts"
      ? buildBundle()
      : (JSON.parse(readFileSync(join(import.meta.dirname, BUNDLE_FILE), "utf8")) as Bundle));
}

function buildBundle(): Bundle {
  const { buildSync } = createRequire(import.meta.url)("esbuild") as typeof import("esbuild");
  const { outputFiles } = buildSync({
    entryPoints: ["browser/main.tsx", "browser/styles/index.css"],
    absWorkingDir: import.meta.dirname,
    outdir: "unused",
    bundle: true,
    minify: true,
    write: false,
    banner: { js: LIBRARIES.map(licenceOf).join("\n") },
  });
  const [script, style] = outputFiles.map(({ text }) => text) as [string, string];
  return { script, style, scriptHash: hashOf(script), styleHash: hashOf(style) };
}

function licenceOf(library: string): string {
  const text = readFileSync(join(import.meta.dirname, "../../node_modules", library, "LICENSE"), "utf8");
  // A browser drops carriage returns before it hashes a script.
  return `/* ${library}\n${text.replaceAll("\r", "")}*/`;
}

function hashOf(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}
