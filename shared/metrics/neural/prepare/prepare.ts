/** Converts a checkpoint to ONNX, for `evalweir prepare`. */
import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { Refusal } from "../../../util/errors.ts";
import { type Manifest, MANIFEST_FILE, modelKindOf, plainName, weightsOf } from "../manifest.ts";
import { PROBES } from "./probes.ts";
import { scoreRows } from "./score-rows.ts";
import { installPython, installRuntime, type Progress, runConverter } from "./tools.ts";

export interface Preparation {
  name: string;
  /** A folder or a name on Hugging Face, in place of the published checkpoint. */
  from?: string;
  modelsFolder: string;
  progress: Progress;
}

export interface Prepared extends Pick<Manifest, "metric" | "checkpoint" | "weights" | "precision"> {
  folder: string;
  /** The largest difference between the original's scores and the conversion's. */
  difference: number;
}

type Conversion = Pick<Manifest, "weights" | "max_tokens" | "pad_id"> & { scores: number[] };

/** The model is moved into the models folder only after its scores agree with the original's. */
export async function prepareModel({ name, from, modelsFolder, progress }: Preparation): Promise<Prepared> {
  const { error } = plainName.safeParse(name);
  if (error) {
    const fix = "Give comet, metricx or a name such as all-MiniLM-L6-v2, and the checkpoint with --from.";
    throw new Refusal("usage", `${name} is not a plain name. ${fix}`);
  }
  const { metric, precision, checkpoint: published } = modelKindOf(name);
  const origin = await findCheckpoint(name, from ?? published);
  const folder = resolve(modelsFolder, name);
  if (existsSync(folder) && !existsSync(join(folder, MANIFEST_FILE))) {
    throw new Refusal("usage", `${folder} is not a prepared model, so it is not replaced. Move it away.`);
  }

  await mkdir(modelsFolder, { recursive: true });
  await installRuntime(resolve(modelsFolder), progress);
  const python = await installPython(resolve(modelsFolder), progress);
  const staged = `${folder}.preparing`;
  // An interrupted attempt may have left gigabytes here.
  await remove(staged);
  await mkdir(staged);
  try {
    const { scores, ...conversion } = await convert(python, [metric, precision, origin.location], staged);
    const identity = { metric, checkpoint: origin.label, precision };
    const manifest: Manifest = { format: 1, ...identity, ...conversion, files: await digests(staged) };
    await writeFile(join(staged, MANIFEST_FILE), `${JSON.stringify(manifest, null, 2)}\n`);

    progress("[4/4] Scoring the same sentences with the conversion");
    const converted = await scoreRows(modelsFolder, basename(staged), PROBES);
    const difference = Math.max(...converted.map(({ score }, i) => Math.abs(score - scores[i]!)));
    requireAgreement(difference, manifest);

    await remove(folder);
    await rename(staged, folder);
    return { ...identity, weights: weightsOf(manifest), folder, difference };
  } finally {
    await remove(staged);
  }
}

async function convert(python: string, options: string[], folder: string): Promise<Conversion> {
  const [probes, outcome] = [join(folder, "probes.json"), join(folder, "conversion.json")];
  await writeFile(probes, JSON.stringify(PROBES));
  await runConverter(python, [...options, folder]);
  const conversion = JSON.parse(await readFile(outcome, "utf8")) as Conversion;
  await Promise.all([probes, outcome].map(remove));
  return conversion;
}

function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true });
}

/** Results show the label, so for a folder it is only the name, without the path. */
async function findCheckpoint(name: string, from?: string): Promise<{ location: string; label: string }> {
  if (from === undefined) throw new Refusal("usage", `Say with --from which checkpoint ${name} is.`);
  const found = await stat(from).catch(() => undefined);
  if (found?.isDirectory()) return { location: resolve(from), label: basename(resolve(from)) };
  if (!found && /^\w[\w.-]*\/\w[\w.-]*$/.test(from)) return { location: from, label: from };
  throw new Refusal("usage", `${from} is neither a folder nor an OWNER/NAME on Hugging Face.`);
}

async function digests(folder: string): Promise<Record<string, string>> {
  const files: Record<string, string> = {};
  for (const file of await readdir(folder)) {
    const hash = createHash("sha256");
    await pipeline(createReadStream(join(folder, file)), hash);
    files[file] = hash.digest("hex");
  }
  return files;
}

function requireAgreement(difference: number, { metric, precision }: Manifest): void {
  // Quantizing moves scores by a few percent of the scale; past 5%, something is broken.
  const allowed = precision === "float32" ? 0.001 : metric === "metricx" ? 1.25 : 0.05;
  if (difference <= allowed) return;
  const message = `The conversion's scores are up to ${difference.toPrecision(2)} from the original's, and ${allowed} is allowed. It was discarded.`;
  throw new Refusal("conversion_disagrees", message);
}
