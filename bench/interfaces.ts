/**
 * Each family of metrics through each interface, on 100 rows and on a large input:
 * `node bench/interfaces.ts DATA_FOLDER [CASE…]`. The neural case needs `evalweir prepare` and EVALWEIR_MODELS.
 * `--with library|http|functions|bare` keeps only those beside the CLI; `--tries N` and `--rows N|full` shorten it too.
 */
import { copyFileSync, mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { startModelServer } from "../test/fakes/model-server.ts";
import { type Serve, startServe } from "../test/support/serve.ts";
import { bareRewrite, CASES, inProcess, succeeded, throughCli, type Timing } from "./support/cases.ts";
import { deploy, timeUpload } from "./support/functions.ts";
import { inputFile } from "./support/inputs.ts";
import { checkGoal, MACHINE, ROOT, sized } from "./support/measure.ts";
import { readSelection } from "./support/selection.ts";

const LIBRARY = `import { EvalTask } from ${JSON.stringify(join(ROOT, "dist/library.js"))};
  const [dataset, spec, home] = process.argv.slice(1);
  const { columns: metricColumnMapping, ...options } = JSON.parse(spec);
  console.log(JSON.stringify({ run: (await new EvalTask({ dataset, metricColumnMapping, ...options, home }).evaluate()).run }));`;

const { data, cases, isChosen, sizes, inTurns } = readSelection(Object.keys(CASES));
const judge = await startModelServer();
Object.assign(process.env, judge.env);
let editions = 0;

function throughLibrary(input: string, spec: object) {
  return inProcess((home) => [process.execPath, "-e", LIBRARY, input, JSON.stringify(spec), home]);
}

/** From the request to the finished summary. */
async function overHttp({ home, url: origin }: Serve, input: string, spec: object): Promise<Timing> {
  const url = `${origin}/v1/runs`;
  mkdirSync(join(home, "data"), { recursive: true });
  copyFileSync(input, join(home, "data", basename(input)));
  const body = JSON.stringify({ dataset: `gs://data/${basename(input)}`, spec });
  const started = performance.now();
  let summary: any = await (await fetch(url, { method: "POST", body })).json();
  while (!summary.run.finished_at || summary.run.status === "running") {
    await setTimeout(20);
    summary = await (await fetch(`${url}/${summary.run.id}`)).json();
  }
  return succeeded(summary, { seconds: (performance.now() - started) / 1000 });
}

async function throughFunctions(input: string, spec: object): Promise<Timing> {
  const upload = await timeUpload(cloud!, input, spec);
  return succeeded(upload.summary, upload);
}

const env = { ...judge.env, EVALWEIR_MODELS: process.env.EVALWEIR_MODELS ?? "" };
await using cloud = isChosen("functions") ? await deploy(2, env) : undefined;
if (cloud) await timeUpload(cloud, await inputFile(data, "sentences", sized(30_000, 10)), {});
await using server = isChosen("http") ? await startServe(env) : undefined;
console.log(
  `${MACHINE}\n\n| Case | Rows | CLI | Library | HTTP | Functions | Bare | CPU: CLI | CPU: functions |`,
);
console.log(`${"|---".repeat(9)}|`);
for (const name of cases) {
  const { kind, rows: large, format, spec, usesModel, bareGoal } = CASES[name]!;
  for (const rows of sizes([100, large], 10)) {
    // A model's answers are cached, so each try gets new texts.
    const input = () => inputFile(data, kind, rows, { format, edition: usesModel ? ++editions : 0 });
    const { cli, library, http, functions, bare } = await inTurns<Timing>(
      {
        cli: async () => throughCli(await input(), spec),
        library: async () => throughLibrary(await input(), spec),
        http: async () => overHttp(server!, await input(), spec),
        functions: async () => throughFunctions(await input(), spec),
        ...(bareGoal && { bare: async () => bareRewrite(await input()) }),
      },
      { rounds: 3, budgetSeconds: 60 },
    );
    const wall = [cli, library, http, functions, bare].map((timing) => timing?.seconds);
    const figures = [...wall, cli!.cpuSeconds, functions?.cpuSeconds].map((value) => value?.toFixed(2) ?? "");
    console.log(`| ${name} | ${rows} | ${figures.join(" | ")} |`);
    if (bare && rows === large) checkGoal(cli!.seconds <= bareGoal! * bare.seconds);
  }
}
await judge.close();
