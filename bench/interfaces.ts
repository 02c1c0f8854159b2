/**
 * Each family of metrics through each interface, on 100 rows and on a large input:
 * `node bench/interfaces.ts DATA_FOLDER [CASE…]`. The neural case needs `evalweir prepare` and EVALWEIR_MODELS.
 */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { startModelServer } from "../test/fakes/model-server.ts";
import { deploy, timeUpload } from "./functions.ts";
import { inputFile, type Kind } from "./inputs.ts";
import { cpuSecondsOf, EVALWEIR, inScratch, inTurns, MACHINE, ROOT, timeProcess } from "./measure.ts";

const TEXT = ["exact_match", "bleu", "rouge_1", "rouge_2", "rouge_l", "rouge_l_sum"];
const TOOLS = ["tool_call_valid", "tool_name_match", "tool_parameter_key_match", "tool_parameter_kv_match"];
const CHECKS = ["json_valid", "contains", { metric: "regex", pattern: "\\d+ \\w+" }];
const JUDGE = {
  metric: "pointwise",
  template: "Rate {response} against {reference}.",
  scale: [1, 5],
  rpm: 1e6,
};
const CASES: Record<
  string,
  { kind: Kind; rows: number; format?: "csv"; metrics: unknown[]; usesModel?: true }
> = {
  short: { kind: "sentences", rows: 200_000, metrics: TEXT },
  csv: { kind: "sentences", rows: 200_000, format: "csv", metrics: TEXT },
  long: { kind: "long", rows: 30_000, metrics: TEXT },
  chinese: { kind: "chinese", rows: 200_000, metrics: TEXT },
  russian: { kind: "russian", rows: 100_000, metrics: ["chrf", "token_f1"] },
  tools: { kind: "tools", rows: 100_000, metrics: TOOLS },
  checks: { kind: "sentences", rows: 200_000, metrics: CHECKS },
  judge: { kind: "sentences", rows: 3000, metrics: [JUDGE], usesModel: true },
  neural: {
    kind: "sentences",
    rows: 1000,
    usesModel: true,
    metrics: [{ metric: "embedding_similarity", model: "local:all-MiniLM-L6-v2" }],
  },
};
const LIBRARY = `import { EvalTask } from ${JSON.stringify(join(ROOT, "dist/library.js"))};
  const [dataset, metrics, home] = process.argv.slice(1);
  console.log(JSON.stringify({ run: (await new EvalTask({ dataset, metrics: JSON.parse(metrics), home }).evaluate()).run }));`;

type Server = { home: string; url: string };
type Timing = { seconds: number; cpuSeconds?: number };

const [data, ...chosen] = process.argv.slice(2) as [string, ...string[]];
const judge = await startModelServer();
Object.assign(process.env, judge.env);
let editions = 0;

function succeeded<T>(summary: any, timing: T): T {
  if (summary.run.status !== "succeeded") throw new Error(JSON.stringify(summary.run));
  return timing;
}

async function inProcess(command: (home: string) => string[]): Promise<Timing> {
  const before = cpuSecondsOf(process.pid, "children");
  const { seconds, stdout } = await inScratch((home) => timeProcess(command(home)));
  return succeeded(JSON.parse(stdout), {
    seconds,
    cpuSeconds: cpuSecondsOf(process.pid, "children") - before,
  });
}

function throughCli(input: string, metrics: unknown[]) {
  return inProcess((home) => {
    const spec = join(home, "spec.json");
    writeFileSync(spec, JSON.stringify({ metrics }));
    return [...EVALWEIR, "run", input, "--spec", spec, "--home", home, "--json"];
  });
}

function throughLibrary(input: string, metrics: unknown[]) {
  return inProcess((home) => [process.execPath, "-e", LIBRARY, input, JSON.stringify(metrics), home]);
}

async function withServer<T>(use: (server: Server) => Promise<T>) {
  return inScratch(async (home) => {
    mkdirSync(join(home, "data"));
    const [node, bin] = EVALWEIR as [string, string];
    const server = spawn(node, [bin, "serve", "--port", "0", "--home", home], {
      stdio: ["ignore", "pipe", "ignore"],
    });
    try {
      return await use({ home, url: `${String((await once(server.stdout, "data"))[0]).trim()}/v1/runs` });
    } finally {
      server.kill();
      await once(server, "close");
    }
  });
}

/** From the request to the finished summary. */
async function overHttp({ home, url }: Server, input: string, metrics: unknown[]): Promise<Timing> {
  copyFileSync(input, join(home, "data", basename(input)));
  const body = JSON.stringify({ dataset: `gs://data/${basename(input)}`, spec: { metrics } });
  const started = performance.now();
  let summary: any = await (await fetch(url, { method: "POST", body })).json();
  while (!summary.run.finished_at || summary.run.status === "running") {
    await setTimeout(20);
    summary = await (await fetch(`${url}/${summary.run.id}`)).json();
  }
  return succeeded(summary, { seconds: (performance.now() - started) / 1000 });
}

async function throughFunctions(input: string, metrics: unknown[]): Promise<Timing> {
  const upload = await timeUpload(cloud, input, { metrics });
  return succeeded(upload.summary, upload);
}

const { EVALWEIR_MODELS = "" } = process.env;
await using cloud = await deploy(2, { ...judge.env, EVALWEIR_MODELS });
await timeUpload(cloud, await inputFile(data, "sentences", 30_000), {});
console.log(`${MACHINE}\n\n| Case | Rows | CLI | Library | HTTP | Functions | CPU: CLI | CPU: functions |`);
console.log(`${"|---".repeat(8)}|`);
for (const name of chosen.length > 0 ? chosen : Object.keys(CASES)) {
  const { kind, rows: large, format, metrics, usesModel } = CASES[name]!;
  for (const rows of [100, large]) {
    // A model's answers are cached, so each try gets new texts.
    const input = () => inputFile(data, kind, rows, { format, edition: usesModel ? ++editions : 0 });
    const { cli, library, http, functions } = await withServer((server) =>
      inTurns(
        {
          cli: async () => throughCli(await input(), metrics),
          library: async () => throughLibrary(await input(), metrics),
          http: async () => overHttp(server, await input(), metrics),
          functions: async () => throughFunctions(await input(), metrics),
        },
        { rounds: 3, budgetSeconds: 60 },
      ),
    );
    const wall = [cli, library, http, functions].map((timing) => timing!.seconds);
    const figures = [...wall, cli!.cpuSeconds!, functions!.cpuSeconds!].map((value) => value.toFixed(2));
    console.log(`| ${name} | ${rows} | ${figures.join(" | ")} |`);
  }
}
await judge.close();
