/** npm packages for the reference checks, kept in `.cache/` and out of the project's own dependencies. */
import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { install } from "./python.ts";

/** The path of a `node_modules` that has these packages, for `NODE_PATH`. They are installed on first use. */
export function nodeModulesWith(packages: string[]) {
  const folder = join(
    import.meta.dirname,
    "../../.cache/npm",
    hash("sha256", packages.join(" ")).slice(0, 12),
  );
  // npm writes the lock file last.
  if (!existsSync(join(folder, "package-lock.json")))
    install("npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", ...packages);
  return join(folder, "node_modules");
}
