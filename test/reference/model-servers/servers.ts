/** Installs and starts two servers that we did not write, on loopback: llama.cpp's, and LiteLLM's proxy in front of it. */
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { freePorts } from "../../support/loopback.ts";
import { pythonWith } from "../../support/python.ts";
import type { CleanUp } from "../../support/workspace.ts";

const LLAMA_BUILD = "9222";
const MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";
const CACHE = join(import.meta.dirname, "../../../.cache/model-servers");
export const CONTEXT_TOKENS = 1024;
export const GATEWAY_KEY = "sk-a-key-for-loopback-only";

/** Without these, LiteLLM fetches files from the internet when it starts. */
const OFFLINE = {
  LITELLM_LOCAL_MODEL_COST_MAP: "True",
  LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: "True",
  LITELLM_LOCAL_AUTOROUTER_PRESETS: "True",
  LITELLM_LOCAL_BLOG_POSTS: "True",
  LITELLM_LOCAL_POLICY_TEMPLATES: "True",
  LITELLM_TELEMETRY_DISABLED: "true",
  HF_HUB_DISABLE_TELEMETRY: "1",
  DO_NOT_TRACK: "1",
};

/** The gateway serves the model as `open`, and as `one-at-a-time`, which answers 429 while a call is in flight. */
export async function startServers(cleanUp: CleanUp) {
  const env = { ...process.env, ...OFFLINE };
  const run = (program: string, ...args: string[]) => promisify(execFile)(program, args, { env });

  async function serve(health: string, port: string, program: string, ...args: string[]) {
    const child = spawn(program, [...args, "--host", "127.0.0.1", "--port", port], { env });
    let log = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log += text));
    const ended = once(child, "close");
    cleanUp(async () => {
      child.kill("SIGKILL");
      await ended;
    });
    const url = `http://127.0.0.1:${port}`;
    while (!(await fetch(url + health).catch(() => undefined))?.ok) {
      if ((child.exitCode ?? child.signalCode) !== null) throw new Error(`${program} ended:\n${log}`);
      await sleep(200);
    }
    return { url: `${url}/v1`, log: () => log };
  }

  mkdirSync(CACHE, { recursive: true });
  const prefix = join(CACHE, `llama.cpp-${LLAMA_BUILD}`);
  const [llama, weights] = [join(prefix, "bin/llama-server"), join(CACHE, "model.gguf")];
  const create = ["create", "--quiet", "--yes", "--prefix", prefix, "--channel", "conda-forge"];
  const installed = existsSync(llama) || run("micromamba", ...create, `llama.cpp=${LLAMA_BUILD}=cpu*`);
  const python = pythonWith(join(import.meta.dirname, "requirements.txt"));
  const converted =
    existsSync(weights) || run(python, join(import.meta.dirname, "to_gguf.py"), MODEL, weights);

  const [llamaPort, gatewayPort] = (await freePorts(2)) as [string, string];
  const behind = { model: "openai/small", api_base: `http://127.0.0.1:${llamaPort}/v1`, api_key: "none" };
  const config = join(CACHE, "litellm.json");
  writeFileSync(
    config,
    JSON.stringify({
      model_list: [
        { model_name: "open", litellm_params: behind },
        { model_name: "one-at-a-time", litellm_params: { ...behind, max_parallel_requests: 1 } },
      ],
      router_settings: { num_retries: 0 },
      general_settings: { master_key: GATEWAY_KEY },
    }),
  );
  const options = ["--ctx-size", String(CONTEXT_TOKENS), "--parallel", "1", "--threads", "1", "--offline"];
  const [direct, gateway] = await Promise.all([
    Promise.all([installed, converted]).then(() =>
      serve("/health", llamaPort, llama, "--model", weights, ...options),
    ),
    serve("/health/liveliness", gatewayPort, join(dirname(python), "litellm"), "--config", config),
  ]);
  return { direct, gateway };
}
