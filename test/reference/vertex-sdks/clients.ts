/** Google's own Vertex AI clients, installed into `.cache/`, and how a program that uses them is run against `serve`. */
import { resolve } from "node:path";
import { nodeModulesWith } from "../../support/npm.ts";
import { pythonWith } from "../../support/python.ts";
import type { Serve } from "../../support/serve.ts";

const NODE_VERSION = "6.11.0";

/** A program's path is absolute, or within this folder. */
const pathOf = (program: string) => resolve(import.meta.dirname, program);

export function runPython(serve: Serve, program: string, dataset: string) {
  const env = { PYTHONPATH: import.meta.dirname, LITELLM_LOCAL_MODEL_COST_MAP: "True" };
  return serve.json(pythonWith(pathOf("requirements.txt")), [pathOf(program), serve.url, dataset], env);
}

export function runNode(serve: Serve, program: string, dataset: string) {
  const env = { NODE_PATH: nodeModulesWith([`@google-cloud/aiplatform@${NODE_VERSION}`]) };
  return serve.json(process.execPath, [pathOf(program), serve.url, dataset], env);
}

export function runShell(serve: Serve, program: string) {
  return serve.json("bash", [pathOf(program), serve.url]);
}
