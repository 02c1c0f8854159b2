/**
 * Erases the text that a deployment's monitors keep in the results bucket. `deploy.sh --destroy` runs it.
 * Usage: node scripts/erase-monitors.ts PROJECT ARTIFACT.zip
 */
import { readFileSync, writeFileSync } from "node:fs";
import { unzipSync } from "fflate";
import { eraseAllText } from "../shared/monitors/erase-all.ts";
import { useDeployment } from "../shared/service/deployment.ts";
import { loadSettings } from "../shared/spec/settings.ts";
import { messageOf, Refusal } from "../shared/util/errors.ts";

const [project, artifact] = process.argv.slice(2);
if (!project || !artifact) {
  console.error("Usage: node scripts/erase-monitors.ts PROJECT ARTIFACT.zip");
  process.exit(2);
}

try {
  // A window's figures are written with its custom metrics. Only the bundled module is sure to load.
  const module = `${artifact}.settings.mjs`;
  writeFileSync(module, unzipSync(readFileSync(artifact))["settings.js"]!);
  const settings = await loadSettings({ ...process.env, EVALWEIR_SETTINGS: module });
  const deleted = await useDeployment(project, settings, ({ runtime }) => eraseAllText(runtime));
  for (const line of deleted) console.error(`Deleted, since it could not be rewritten: ${line}`);
  console.log("The monitors' text is erased.");
} catch (error) {
  // An earlier destroy has erased the text, and then deleted the database.
  if (error instanceof Refusal && error.code === "not_deployed") process.exit();
  console.error(`The monitors' text could not be erased: ${messageOf(error)}`);
  process.exit(1);
}
