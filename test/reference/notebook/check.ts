/** Runs the notebook example with real pandas against `serve`. Vertex AI's SDK brings pandas and requests. */
import { join } from "node:path";
import { pythonWith } from "../../support/python.ts";
import { startServe } from "../../support/serve.ts";
import { claim } from "../outside.ts";

const pathOf = (name: string): string => join(import.meta.dirname, name);

const python = pythonWith(pathOf("../vertex-sdks/requirements.txt"));
await using serve = await startServe();
const env = { PYTHONPATH: pathOf("../../../examples/notebook"), PYTHONDONTWRITEBYTECODE: "1" };
const claims: Record<string, boolean> = await serve.json(python, [pathOf("frames.py"), serve.url], env);
for (const [text, holds] of Object.entries(claims)) claim(holds, text);
