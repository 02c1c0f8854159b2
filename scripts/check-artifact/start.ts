/** Run in an installed artifact: loads all of its code, and starts each function as Cloud Run does. */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, globSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parse } from "yaml";

const WIRING = parse(readFileSync(new URL("../../infra/wiring.yaml", import.meta.url), "utf8"));
const LOOPBACK = import.meta.resolve("../../test/cloud/loopback.ts");
/** Nothing listens there, and no request below needs a service. */
const NOWHERE = "127.0.0.1:1";
const env = {
  PATH: process.env.PATH,
  NODE_ENV: "production",
  PORT: "0",
  GOOGLE_CLOUD_PROJECT: "artifact-check",
  EVALWEIR_DATASETS_BUCKET: "datasets",
  EVALWEIR_RESULTS_BUCKET: "results",
  EVALWEIR_WORK_BUCKET: "work",
  EVALWEIR_SETTINGS: "settings.js",
  FIRESTORE_EMULATOR_HOST: NOWHERE,
  PUBSUB_EMULATOR_HOST: NOWHERE,
  STORAGE_EMULATOR_HOST: NOWHERE,
  METADATA_SERVER_DETECTION: "none",
};

const load = (path: string): Promise<unknown> => import(pathToFileURL(resolve(path)).href);

/** Much is imported only when it is first used, which starting a function would not show. */
async function checkImports(): Promise<void> {
  assert(!existsSync("node_modules/vitest"), "the devDependencies were installed");
  for (const file of globSync("dist/**/*.js")) {
    if (!/(-worker|sandbox-process|watchdog)\.js$/.test(file)) await load(file);
    for (const [, name] of readFileSync(file, "utf8").matchAll(/\bimport\("([^.][^"]*)"\)/g)) {
      createRequire(resolve(file)).resolve(name!);
    }
  }
  assert(existsSync("dist/bundle.json"), "the pages' script is missing");
}

async function checkFunction(name: string, entryPoint: string): Promise<void> {
  const child = spawn(process.execPath, ["--import", LOOPBACK, "node_modules/.bin/functions-framework"], {
    env: { ...env, FUNCTION_TARGET: entryPoint, FUNCTION_SIGNATURE_TYPE: "http" },
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  try {
    const [port] = await Promise.race([once(child, "message"), once(child, "exit").then(() => [])]);
    assert(port, `${name} did not start`);
    const post = (path: string, body: unknown): Promise<Response> =>
      fetch(`http://127.0.0.1:${port}/${path}`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify(body),
      });
    for (const [topic, { handled_by }] of Object.entries<{ handled_by?: string }>(WIRING.topics)) {
      if (handled_by === name) assert.equal((await post(topic, {})).status, 204, `${name} on ${topic}`);
    }
    if (name === "api") {
      const schema = await fetch(`http://127.0.0.1:${port}/v1/schemas/spec.schema.json`);
      assert.match(await schema.text(), /"edits"/, "the settings module was not loaded");
      const instances = [{ prediction: "ebb", reference: "ebb" }];
      const answer = await post("v1/projects/p/locations/l:evaluateInstances", {
        exactMatchInput: { metricSpec: {}, instances },
      });
      assert.deepEqual(await answer.json(), {
        exactMatchResults: { exactMatchMetricValues: [{ score: 1 }] },
      });
    }
    console.log(`${name} starts and answers`);
  } finally {
    child.kill();
  }
}

await checkImports();
for (const [name, { entry_point }] of Object.entries<{ entry_point: string }>(WIRING.functions)) {
  await checkFunction(name, entry_point);
}
