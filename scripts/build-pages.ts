/** Bundles `shared/web/browser/` into the one script and one style sheet that every page carries. */
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { deflateRawSync } from "node:zlib";
import { build } from "rolldown";
import type { Bundle } from "../shared/web/bundle.ts";
import { licencesOf } from "./licences.ts";

const BROWSER = join(import.meta.dirname, "../shared/web/browser");

export async function buildPages(): Promise<Bundle> {
  const [script, unpack] = await Promise.all([bundled("main.tsx"), bundled("unpack.ts")]);
  const style = inlinable(styleSheet("index.css"));
  const packed = deflateRawSync(JSON.stringify([style, script]), { level: 9 }).toString("base64");
  return {
    script,
    style,
    scriptHash: hashOf(script),
    styleHash: hashOf(style),
    packed,
    unpack,
    unpackHash: hashOf(unpack),
  };
}

async function bundled(input: string): Promise<string> {
  const built = await build({
    cwd: BROWSER,
    input,
    platform: "browser",
    write: false,
    output: { format: "iife", minify: true },
  });
  return inlinable(`/* ${licencesOf(built)}*/\n${built.output[0].code}`);
}

/** The file with its `@import`s filled in, and without its indentation. rolldown does not bundle CSS. */
function styleSheet(name: string): string {
  return readFileSync(join(BROWSER, "styles", name), "utf8")
    .replaceAll(/^\s+/gm, "")
    .replaceAll(/@import "(.+)";/g, (_, imported: string) => styleSheet(imported));
}

function inlinable(text: string): string {
  const [markup] = /<\/script|<\/style|<!--/i.exec(text) ?? [];
  if (markup) throw new Error(`The pages' bundle holds ${markup}, which would break its tag.`);
  // A browser drops carriage returns before it hashes the text.
  return text.replaceAll("\r", "");
}

function hashOf(text: string): string {
  return `'sha256-${hash("sha256", text, "base64")}'`;
}
