/** A lint rule for `import()`, which the linter's own `import/no-cycle` does not follow. */
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const RELATIVE_IMPORT = /\b(?:from |import |import\(\s*)"(\.[^"]+)"/g;

type Import = { source: { value?: unknown } };
type Context = { filename: string; report(problem: { node: Import; message: string }): void };

/** The file, and all that it imports, directly or not. */
function reachedFrom(start: string): Set<string> {
  const files = new Set([start]);
  for (const file of files) {
    const text = existsSync(file) ? readFileSync(file, "utf8") : "";
    for (const [, path] of text.matchAll(RELATIVE_IMPORT)) files.add(join(dirname(file), path!));
  }
  return files;
}

const relativePath = ({ source: { value } }: Import) =>
  typeof value === "string" && value.startsWith(".") ? value : undefined;

const create = (context: Context) => ({
  ImportExpression(node: Import) {
    const path = relativePath(node);
    if (path && reachedFrom(join(dirname(context.filename), path)).has(context.filename))
      context.report({ node, message: `${path} leads back to this file.` });
  },
  TSImportType(node: Import) {
    if (relativePath(node))
      context.report({ node, message: "Use `import type`, which the layer rules see." });
  },
});

export default { meta: { name: "evalweir" }, rules: { "dynamic-imports": { create } } };
