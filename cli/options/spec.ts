/** Builds a command's spec from a spec file and options such as `--metrics` and `--set`. */
import { statSync } from "node:fs";
import { isAbsolute, parse, relative, resolve, sep } from "node:path";
import type { Backend } from "../../shared/ports/backend.ts";
import type { ObjectInfo } from "../../shared/ports/bucket.ts";
import { localFile } from "../../shared/service/local-files.ts";
import { conditionsOf } from "../../shared/spec/gate.ts";
import { findSpec, loadSpec, parseYaml } from "../../shared/spec/spec-file.ts";
import { parseSpec, type Spec } from "../../shared/spec/spec.ts";
import { Refusal } from "../../shared/util/errors.ts";
import { printMessage } from "../output/terminal.ts";

export interface SpecOptions {
  spec?: string;
  set?: string[];
  metrics?: string;
  experiment?: string;
  run?: string;
}

type Mapping = Record<string, unknown>;

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
export const joinLists = (list: string, earlier?: string): string => (earlier ? `${earlier},${list}` : list);

/** The spec for a local dataset, from the file that `--spec` names or else the nearest one. */
export async function specFor(backend: Backend, dataset: string, options: SpecOptions): Promise<Spec> {
  const file = options.spec ? await localFile(backend, options.spec) : await specBeside(backend, dataset);
  return specFrom(backend, file, options);
}

/** The spec in a file, if there is one, with the command line laid over it. */
export async function specFrom(
  backend: Backend,
  file: ObjectInfo | undefined,
  options: SpecOptions,
): Promise<Spec> {
  if (!file) return revise({}, options);
  const bucket = backend.bucket(file.bucket);
  const uri = bucket.uri(file.name);
  const shown = isAbsolute(uri) ? relative(".", uri) : uri;
  if (!options.spec) printMessage(`Using the spec ${shown}`);
  return revise(await loadSpec(bucket, file, shown), options);
}

export async function revise(spec: Spec, { set = [], metrics, experiment, run }: SpecOptions): Promise<Spec> {
  const revised: Mapping = structuredClone({
    ...spec,
    experiment: experiment ?? spec.experiment,
    run: run ?? spec.run,
  });
  // A name that the spec defines picks that entry, with its options.
  if (metrics !== undefined) {
    revised.metrics = parseSpec({ metrics }, "--metrics").metrics?.map(
      (named) => spec.metrics?.find(({ metric, name = metric }) => name === named.metric) ?? named,
    );
  }
  for (const assignment of set) {
    const [, path, value] = /^([^=]+)=(.*)$/s.exec(assignment) ?? [];
    if (path === undefined) throw new Refusal("bad_spec", `--set ${assignment}: expected key=value`);
    if (path.startsWith("metrics.") && !revised.metrics) {
      throw new Refusal("bad_spec", `--set ${path}: no metrics are named; list them with --metrics`);
    }
    assign(revised, path.trim().split("."), await valueOf(path.trim(), value!));
  }
  return parseSpec(revised, "the command line");
}

/** Keys whose value is text, which YAML would often misread: `Q: {question}`, `1.10`, `[*].cases`. A matrix's are lists. */
const TEXT_KEY =
  /^(?!matrix\.).*(template|instruction|pattern)$|^matrix\.(prompt_template|system_instruction)\.\d+$|^(run|experiment|rows|columns\..+)$/;
/** A text that is written as YAML on purpose: wholly in quotes, or as a block. Or else `null`, which unsets a key. */
const YAML_TEXT = /^(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|[|>][-+]?\r?\n.*|null)$/s;

/** Parses a `--set` value as YAML, except where that would silently change an unquoted text. */
async function valueOf(path: string, text: string): Promise<unknown> {
  const hasComment = /^(?![\s"'[{]).*(?:^|\s)#/.test(text);
  if (!YAML_TEXT.test(text.trim()) && (TEXT_KEY.test(path) || hasComment || conditionsOf(text))) return text;
  // The keys that the value would have in a file, where neither a metric's name nor an index is one.
  const keys = path
    .replace(/^metrics\.[^.]+/, "metrics")
    .replace(/\.\d+$/, "")
    .split(".");
  return parseYaml(text, `--set ${path}`, keys);
}

/** Sets the value at a path. Within `metrics`, a step of the path is a metric's name or its index. */
function assign(target: Mapping, [step = "", ...rest]: string[], value: unknown): void {
  const entries = Array.isArray(target) ? (target as Mapping[]) : undefined;
  const named = entries?.findIndex((entry) => (entry.name ?? entry.metric) === step) ?? -1;
  const key = named < 0 ? step : String(named);
  if (key === "__proto__" || (entries && !Object.hasOwn(entries, key))) {
    throw new Refusal("bad_spec", `--set: the spec has nothing called "${step}"`);
  }
  if (rest.length === 0 && value === null && !entries) return void Reflect.deleteProperty(target, key);
  if (rest.length === 0) return void (target[key] = value);
  if (!Object.hasOwn(target, key) || typeof target[key] !== "object") target[key] = {};
  assign(target[key] as Mapping, rest, value);
}

function specBeside(backend: Backend, dataset: string): ReturnType<typeof findSpec> {
  const path = resolve(dataset);
  const { root } = parse(path);
  const name = relative(root, path).replaceAll(sep, "/");
  const isFolder = name !== "" && statSync(path, { throwIfNoEntry: false })?.isDirectory();
  return findSpec(backend.bucket(root), isFolder ? `${name}/` : name);
}
