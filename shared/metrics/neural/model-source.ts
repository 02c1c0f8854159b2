/** Reads a prepared model's files from a folder or a bucket. */
import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, posix, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { absentIfNotFound, type Bucket, ObjectNotFound, readBytes } from "../../ports/bucket.ts";
import { Refusal } from "../../util/errors.ts";
import type { Services } from "../metric.ts";
import { type Manifest, MANIFEST_FILE } from "./manifest.ts";
import { shellWord } from "./onnx-runtime.ts";

/** Where one prepared model is kept. */
export interface ModelSource {
  uri: string;
  /** The folder of all models, unless they are in a bucket. */
  modelsFolder?: string;
  /** The command that puts the model there, given what follows `evalweir prepare`. */
  command(prepareArguments: string): string;
  readManifest(): Promise<Buffer | undefined>;
  /** Calls `use` with a local folder of the model's files, which may be deleted afterwards. */
  withFiles<T>(manifest: Manifest, use: (folder: string) => Promise<T>): Promise<T>;
}

export function modelSource(
  models: string | undefined,
  name: string,
  services: Pick<Services, "bucket">,
): ModelSource {
  if (!models) {
    const fix =
      "In a deployment, set the Terraform variable neural_scorer = true. Elsewhere, set EVALWEIR_MODELS " +
      "to the folder or gs:// prefix that holds the output of `evalweir prepare`.";
    throw new Refusal("model_missing", `There is no place to load the model ${name} from. ${fix}`);
  }
  const [, bucket, prefix = ""] = /^gs:\/\/([^/]+)\/*(.*)$/.exec(models) ?? [];
  if (bucket === undefined) return inFolder(resolve(models), name);
  return inBucket(services.bucket(bucket), `gs://${bucket}`, prefix, name);
}

function inFolder(modelsFolder: string, name: string): ModelSource {
  const folder = join(modelsFolder, name);
  return {
    uri: folder,
    modelsFolder,
    command: (prepareArguments) => `evalweir prepare ${prepareArguments} --to ${shellWord(modelsFolder)}`,
    readManifest: () =>
      readFile(join(folder, MANIFEST_FILE)).catch((error: NodeJS.ErrnoException) => {
        if (error.code === "ENOENT" || error.code === "ENOTDIR") return undefined;
        throw error;
      }),
    withFiles: (_, use) => use(folder),
  };
}

function inBucket(bucket: Bucket, root: string, prefix: string, name: string): ModelSource {
  const uri = `${root}/${posix.join(prefix, name)}`;
  const upload = `gcloud storage rsync models/${name} ${shellWord(uri)}`;
  const damaged = (file: string): Refusal =>
    new Refusal("model_damaged", `${uri}/${file} is missing or not as prepared. Upload it again: ${upload}`);

  async function download(file: string, sha256: string, folder: string): Promise<void> {
    const hash = createHash("sha256");
    async function* hashed(): AsyncIterable<Uint8Array> {
      for await (const chunk of bucket.read(posix.join(prefix, name, file))) {
        hash.update(chunk);
        yield chunk;
      }
    }
    await pipeline(hashed, createWriteStream(join(folder, file))).catch((error: unknown) => {
      throw error instanceof ObjectNotFound ? damaged(file) : error;
    });
    if (hash.digest("hex") !== sha256) throw damaged(file);
  }

  return {
    uri,
    command: (prepareArguments) => `evalweir prepare ${prepareArguments} --to models && ${upload}`,
    readManifest: () => readBytes(bucket, posix.join(prefix, name, MANIFEST_FILE)).catch(absentIfNotFound),
    async withFiles(manifest, use) {
      const folder = await mkdtemp(join(tmpdir(), "evalweir-model-"));
      try {
        for (const [file, sha256] of Object.entries(manifest.files)) await download(file, sha256, folder);
        return await use(folder);
      } finally {
        // Files that the runtime has mapped into memory stay usable after they are deleted.
        await rm(folder, { recursive: true, force: true });
      }
    },
  };
}
