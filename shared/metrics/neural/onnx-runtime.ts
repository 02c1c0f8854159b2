/** Finds and loads the native libraries that run models, which are installed separately and so are typed here. */
import { createRequire } from "node:module";
import { join } from "node:path";
import { Refusal } from "../../util/errors.ts";

/** `tokenizers` is the Rust library that Python uses too; the JavaScript port only approximates SentencePiece. */
const RUNTIME_PACKAGES = { "onnxruntime-node": "1.31.1", tokenizers: "0.23.2" };

export interface Tensor {
  data: Float32Array;
}

export interface Session {
  run(inputs: Record<string, Tensor>): Promise<{ output: Tensor }>;
}

export interface Tokenizer {
  setTruncation(maxTokens: number): void;
  encodeBatch(texts: string[]): Promise<{ getIds(): number[]; getSpecialTokensMask(): number[] }[]>;
}

export interface OnnxRuntime {
  InferenceSession: { create(path: string, options: object): Promise<Session> };
  Tensor: new (data: Float32Array | BigInt64Array, shape: number[]) => Tensor;
  Tokenizer: { fromFile(path: string): Tokenizer };
}

const require = createRequire(import.meta.url);

/** The arguments of the `npm` command that installs the runtime: beside the models, if they are in a folder. */
export function installArguments(modelsFolder: string | undefined): string[] {
  const packages = Object.entries(RUNTIME_PACKAGES).map(([name, version]) => `${name}@${version}`);
  const place = modelsFolder === undefined ? [] : ["--prefix", runtimeFolder(modelsFolder)];
  // The only install script would download CUDA.
  return ["install", "--ignore-scripts", ...place, ...packages];
}

/** The packages' entry files, from the models folder or else from evalweir's own installation. */
export function findRuntime(modelsFolder: string | undefined): string[] | undefined {
  const paths = [...(modelsFolder === undefined ? [] : [runtimeFolder(modelsFolder)]), import.meta.dirname];
  try {
    return Object.keys(RUNTIME_PACKAGES).map((name) => require.resolve(name, { paths }));
  } catch {
    return undefined;
  }
}

export function requireOnnxRuntime(modelsFolder: string | undefined): string[] {
  const entries = findRuntime(modelsFolder);
  if (entries) return entries;
  const where = modelsFolder === undefined ? " in the project that holds evalweir" : "";
  const command = ["npm", ...installArguments(modelsFolder).map(shellWord)].join(" ");
  throw new Refusal("runtime_missing", `The model runtime is not installed. Run${where}: ${command}`);
}

export function loadOnnxRuntime(modelsFolder: string | undefined): OnnxRuntime {
  process.env.ORT_DISABLE_TELEMETRY ??= "1";
  const [onnx, tokenizers] = requireOnnxRuntime(modelsFolder).map((entry) => require(entry) as OnnxRuntime);
  return { ...onnx!, Tokenizer: tokenizers!.Tokenizer };
}

function runtimeFolder(modelsFolder: string): string {
  return join(modelsFolder, ".runtime");
}

/** Quotes a path for a shell, for the commands that error messages suggest. */
export function shellWord(text: string): string {
  return /^[\w./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
