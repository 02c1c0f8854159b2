/**
 * Each family of metrics through each interface, on 100 rows and on a large input:
 * `node bench/interfaces.ts DATA_FOLDER [CASE…]`. The neural case needs `evalweir prepare` and EVALWEIR_MODELS.
 */
import { copyFileSync, mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { startModelServer } from "../test/fakes/model-server.ts";
import { type Serve, startServe } from "../test/support/serve.ts";
import { CASES, inProcess, succeeded, throughCli, type Timing } from "./support/cases.ts";
import { deploy, timeUpload } from "./support/functions.ts";
import { inputFile } from "./support/inputs.ts";
import { inTurns, MACHINE, ROOT, sized } from "./support/measure.ts";

const LIBRARY = `import { EvalTask } from ${JSON.stringify(join(ROOT, "dist/library.js"))};
  const [dataset, metrics, home] = process.argv.slice(1);
  console.log(JSON.stringify({ run: (await new EvalTask({ dataset, metrics: JSON.parse(metrics), home }).evaluate()).run }));`;

const [data, ...chosen] = process.argv.slice(2) as [string, ...string[]];
const judge = await startModelServer();
Object.assign(process.env, judge.env);
let editions = 0;

function throughLibrary(input: string, metrics: unknown[]) {
  return inProcess((home) => [process.execPath, "-e", LIBRARY, input, JSON.stringify(metrics), home]);
}

/** From the request to the finished summary. */
async function overHttp({ home, url: origin }: Serve, input: string, metrics: unknown[]): Promise<Timing> {
  const url = `${origin}/v1/runs`;
  mkdirSync(join(home, "data"), { recursive: true });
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
await timeUpload(cloud, await inputFile(data, "sentences", sized(30_000, 10)), {});
console.log(`${MACHINE}\n\n| Case | Rows | CLI | Library | HTTP | Functions | CPU: CLI | CPU: functions |`);
console.log(`${"|---".repeat(8)}|`);
for (const name of chosen.length > 0 ? chosen : Object.keys(CASES)) {
  const { kind, rows: large, format, metrics, usesModel } = CASES[name]!;
  for (const rows of sized([100, large], [10])) {
    // A model's answers are cached, so each try gets new texts.
    const input = () => inputFile(data, kind, rows, { format, edition: usesModel ? ++editions : 0 });
    await using server = await startServe({ ...judge.env, EVALWEIR_MODELS });
    const { cli, library, http, functions } = await inTurns(
      {
        cli: async () => throughCli(await input(), metrics),
        library: async () => throughLibrary(await input(), metrics),
        http: async () => overHttp(server, await input(), metrics),
        functions: async () => throughFunctions(await input(), metrics),
      },
      { rounds: 3, budgetSeconds: 60 },
    );
    const wall = [cli, library, http, functions].map((timing) => timing!.seconds);
    const figures = [...wall, cli!.cpuSeconds!, functions!.cpuSeconds!].map((value) => value.toFixed(2));
    console.log(`| ${name} | ${rows} | ${figures.join(" | ")} |`);
  }
}
await judge.close();
