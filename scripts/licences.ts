/** The licences of the packages whose code a bundle holds. They must ship with it. */
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { RolldownOutput } from "rolldown";

export function licencesOf({ output }: RolldownOutput): string {
  const modules = output.flatMap((file) => (file.type === "chunk" ? file.moduleIds : []));
  const folders = modules.flatMap((path) => /^.*node_modules.(@[\w.-]+.)?[\w.-]+/.exec(path)?.[0] ?? []);
  return [...new Set(folders)].sort().map(licenceOf).join("\n\n");
}

function licenceOf(folder: string): string {
  const [file] = globSync("{LICEN,licen}*", { cwd: folder });
  if (!file) throw new Error(`${folder} has no licence to ship with its code.`);
  return `${folder.replace(/^.*node_modules./, "")}\n\n${readFileSync(join(folder, file), "utf8")}`;
}
