/** Hashes the source of the settings module, with that of the user's own files which it imports. */
import { readFile, realpath } from "node:fs/promises";
import { createRequire } from "node:module";
import { isAbsolute, sep } from "node:path";
import { idOf } from "../util/hash.ts";

/** Read from the text, since a file that is imported only while a row is scored has not been loaded yet. */
const SPECIFIER = /\b(?:from|import|require)\s*\(?\s*["'`]([^"'`\n]+)["'`]/g;

/** Installed packages are left out. */
export async function moduleHashOf(path: string): Promise<string> {
  const files = new Set([await realpath(path)]);
  const texts: string[] = [];
  for (const file of files) {
    const text = await readFile(file, "utf8");
    texts.push(text);
    for (const [, specifier] of text.matchAll(SPECIFIER)) {
      const found = specifier === "evalweir" ? undefined : resolveFrom(file, specifier!);
      if (found && isAbsolute(found) && !found.includes(`${sep}node_modules${sep}`)) files.add(found);
    }
  }
  return idOf(...texts);
}

function resolveFrom(file: string, specifier: string): string | undefined {
  try {
    return createRequire(file).resolve(specifier);
  } catch {
    // The pattern also matches prose, such as `from "here"` in a comment.
    return undefined;
  }
}
