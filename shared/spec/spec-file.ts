/** Finds and reads the spec file that applies to a dataset. */
import { posix } from "node:path";
import { type Bucket, type ObjectInfo, readBytes } from "../ports/bucket.ts";
import { messageOf, Refusal } from "../util/errors.ts";
import { parseSpec, type Spec } from "./spec.ts";

export const MAX_SPEC_BYTES = 256 * 1024;
const EXTENSIONS = ["yaml", "yml", "json"];
/** Options that are compared as text. `007` and `19.90` keep their digits there, where YAML would read 7 and 19.9. */
const TEXT_OPTIONS = /^metrics\.(value|labels)$/;
/** An unquoted gate condition, which is a syntax error because `>` begins a block of text in YAML. */
const BARE_CONDITION = /: +(>=? *[-+]?[\d.]+)/;

export function isSpecName(name: string): boolean {
  return /(^|[/.])evalweir\.(yaml|yml|json)$/.test(name);
}

/** For `a/b.jsonl`: `a/b.evalweir.yaml`, else the nearest `evalweir.yaml` from `a/` upward. A folder ends in `/`. */
export async function findSpec(bucket: Bucket, dataset: string): Promise<ObjectInfo | undefined> {
  const stems = new Set(
    dataset.endsWith("/")
      ? [`${dataset.slice(0, -1)}.`, dataset]
      : [`${dataset.replace(/(\.[^./]+)?(\.gz)?$/i, "")}.`, `${dataset}.`],
  );
  for (let folder = posix.dirname(dataset); folder !== "."; folder = posix.dirname(folder)) {
    stems.add(`${folder}/`);
    if (folder === posix.dirname(folder)) break;
  }
  const names = [...stems, ""].flatMap((stem) =>
    EXTENSIONS.map((extension) => `${stem}evalweir.${extension}`),
  );
  return (await Promise.all(names.map((name) => bucket.stat(name)))).find(Boolean);
}

/** The file's value, not yet checked against the schema. */
export async function readSpecFile(bucket: Bucket, file: ObjectInfo): Promise<unknown> {
  const where = bucket.uri(file.name);
  if (file.size > MAX_SPEC_BYTES) {
    throw new Refusal("bad_spec", `${where}: a spec may have ${MAX_SPEC_BYTES / 1024} KB at most`);
  }
  const bytes = await readBytes(bucket, file.name, { generation: file.generation });
  return parseYaml(await decode(bytes, where), where);
}

/** If the text is only a part of a spec, `keys` is its path in the spec. */
export async function parseYaml(text: string, where: string, keys: string[] = []): Promise<unknown> {
  const { isPair, parseDocument, visit, YAMLError } = await import("yaml");
  const lines = text.split(/\r\n?|\n/);
  try {
    const document = parseDocument(lines.join("\n"), { merge: true, logLevel: "error" });
    if (document.errors[0]) throw document.errors[0];
    visit(document, {
      Scalar(_, scalar, ancestors) {
        if (typeof scalar.value !== "number" || String(scalar.value) === scalar.source) return;
        const path = ancestors.filter(isPair).map(({ key }) => String(key));
        if (TEXT_OPTIONS.test([...keys, ...path].join("."))) scalar.value = scalar.source;
      },
    });
    return document.toJS();
  } catch (error) {
    const line = error instanceof YAMLError ? lines[(error.linePos?.[0].line ?? 0) - 1] : undefined;
    const condition = BARE_CONDITION.exec(line ?? "")?.[1];
    const fault = condition
      ? `put the condition in quotes, as in "${condition}"`
      : messageOf(error).split("\n")[0]!.replace(/:$/, "");
    // Show tabs and special spaces, which pasted text often has and which look like ordinary spaces.
    const shown = line?.slice(0, 100).replace(/[^\S ]/g, (space) => `<${nameOf(space)}>`);
    throw new Refusal("bad_spec", `${where}: ${fault}${shown ? `: ${shown}` : ""}`);
  }
}

function nameOf(space: string): string {
  return space === "\t" ? "tab" : "special space";
}

async function decode(bytes: Uint8Array, where: string): Promise<string> {
  const { getBOMEncoding } = await import("@exodus/bytes/encoding-lite.js");
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Refusal("bad_spec", `${where}: the file is not UTF-8; save it again with that encoding`);
  }
}

/** Reads and checks a spec file. Without one, the spec is empty. Errors call the file `shown`, by default its address. */
export async function loadSpec(bucket: Bucket, file: ObjectInfo | undefined, shown?: string): Promise<Spec> {
  return file ? parseSpec(await readSpecFile(bucket, file), shown ?? bucket.uri(file.name)) : {};
}
