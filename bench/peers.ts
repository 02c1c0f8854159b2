/**
 * `evalweir run` beside its peers, whole process, file to result: `node bench/peers.ts DATA_FOLDER [INPUT…]`.
 * Installs the peers into .cache/ on first use.
 */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { runPython } from "../test/reference/vertex-sdks/clients.ts";
import { pythonWith } from "../test/support/python.ts";
import { startServe } from "../test/support/serve.ts";
import { inputFile, type Kind } from "./support/inputs.ts";
import { EVALWEIR, inScratch, inTurns, MACHINE, ROOT, sized, timeProcess } from "./support/measure.ts";
import { promptfooEval } from "./support/promptfoo.ts";

const METRICS = "exact_match,bleu,rouge_1,rouge_2,rouge_l,rouge_l_sum";
/** Those of bench/peers/vertex.py, as a spec has them. */
const EVAL_TASK_METRICS = [
  "exact_match",
  { metric: "bleu", use_effective_order: false },
  "rouge_1",
  "rouge_2",
  "rouge_l_sum",
];
const INPUTS: Record<string, [Kind, rows: number]> = {
  small: ["sentences", 2000],
  sentences: ["sentences", 200_000],
  long: ["long", 30_000],
  chinese: ["chinese", 200_000],
  news: ["news", 100_000],
};
const REFERENCE = "sacrebleu and rouge-score";
const PEERS = join(ROOT, "bench/peers");
const PYTHON = pythonWith(join(PEERS, "requirements.txt"));
const CORES = String(availableParallelism());

const [data, ...chosen] = process.argv.slice(2) as [string, ...string[]];

type Attempt = () => Promise<{ seconds: number; stdout: string }>;

const timed =
  (command: (scratch: string) => string[], env?: Record<string, string>): Attempt =>
  () =>
    inScratch((scratch) => timeProcess(command(scratch), env));
const ours = (input: string, env?: Record<string, string>) =>
  timed((home) => [...EVALWEIR, "run", input, "--metrics", METRICS, "--home", home, "--json"], env);

function python(input: string, peer: string, processes: string, flags: string[] = []) {
  const program = [PYTHON, join(PEERS, "score.py")];
  return timed((scratch) => [...program, peer, processes, input, join(scratch, "out"), ...flags]);
}

/** It has no ROUGE-L. */
function promptfoo(input: string) {
  const lines = readFileSync(input, "utf8").trim().split("\n");
  const assert = ["equals", "bleu", "rouge-n"].map((type) => ({ type, value: "{{reference}}" }));
  const tests = lines.map((line) => ({ vars: JSON.parse(line) }));
  const { command, env } = promptfooEval({
    prompts: ["{{response}}"],
    providers: ["echo"],
    defaultTest: { assert },
    tests,
  });
  return timed((scratch) => [...command, "-o", join(scratch, "out.jsonl")], env);
}

/** `evaluate()` alone, without Python's start, and with `serve` on this machine in place of Google's service. */
async function evalTask(input: string) {
  await using serve = await startServe();
  const { seconds, summary } = await runPython(serve, join(PEERS, "vertex.py"), input);
  const { summary_metrics } = await serve.run(input, { metrics: EVAL_TASK_METRICS });
  for (const [key, value] of Object.entries<number>(summary))
    assert.ok(Math.abs(value - summary_metrics[key]) < 1e-6, `${key} differs`);
  return { seconds, stdout: "" };
}

/** These are too slow for a large input. */
function slowPeers(input: string) {
  return {
    "promptfoo, three of the metrics": promptfoo(input),
    "Vertex AI's EvalTask, five of the metrics": () => evalTask(input),
  };
}

async function compareOn(name: string) {
  const [kind, fullRows] = INPUTS[name]!;
  const rows = sized(fullRows, 20);
  const input = await inputFile(data, kind, rows);
  const flags = kind === "chinese" ? ["unspaced"] : [];
  const timings = await inTurns(
    {
      evalweir: ours(input),
      "evalweir, one thread": ours(input, { EVALWEIR_WORKERS: "1" }),
      "read, parse and rewrite": timed((scratch) => [
        process.execPath,
        join(PEERS, "rewrite.ts"),
        input,
        join(scratch, "out"),
      ]),
      "rouge-score-rs and bleuscore": python(input, "native", CORES, flags),
      [REFERENCE]: python(input, "reference", CORES, flags),
      ...(name === "sentences" && { [`${REFERENCE}, one process`]: python(input, "reference", "1") }),
      ...(name === "small" && slowPeers(input)),
    },
    { budgetSeconds: 60 },
  );
  const own = timings.evalweir!;
  for (const [tool, { seconds }] of Object.entries(timings)) {
    console.log(
      `| ${rows} ${kind} | ${tool} | ${seconds.toFixed(2)} s | ${(seconds / own.seconds).toFixed(1)}x |`,
    );
  }

  // Their ROUGE drops letters outside ASCII, so BLEU is what shows that both did the same work.
  const difference =
    JSON.parse(own.stdout).summary_metrics["bleu/mean"] - JSON.parse(timings[REFERENCE]!.stdout)["bleu/mean"];
  if (kind !== "chinese" && Math.abs(difference) > 1e-4)
    throw new Error(`BLEU differs by ${difference} on ${kind}`);
}

console.log(`${MACHINE}\n\n| Input | Tool | Time | Against evalweir |\n|---|---|---|---|`);
for (const name of chosen.length > 0 ? chosen : Object.keys(INPUTS)) await compareOn(name);
