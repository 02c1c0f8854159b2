/**
 * `evalweir run` beside its peers, whole process, file to result: `node bench/peers.ts DATA_FOLDER [INPUT…]`.
 * `--with TEXT` keeps only the tools with that in their name; `--tries N` and `--rows N` shorten it too.
 * Installs the peers into .cache/ on first use.
 */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { runPython } from "../test/reference/vertex-sdks/clients.ts";
import { pythonWith } from "../test/support/python.ts";
import { startServe } from "../test/support/serve.ts";
import { bareRewrite, TEXT } from "./support/cases.ts";
import { inputFile, type Kind } from "./support/inputs.ts";
import { EVALWEIR, IS_SMOKE_TEST, MACHINE, ROOT, timeInScratch } from "./support/measure.ts";
import { promptfooEval } from "./support/promptfoo.ts";
import { readSelection } from "./support/selection.ts";

const METRICS = TEXT.join();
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
  digests: ["digests", 30_000],
};
const REFERENCE = "sacrebleu and rouge-score";
const PROMPTFOO = "promptfoo, three of the metrics";
const PEERS = join(ROOT, "bench/peers");
const PYTHON = pythonWith(join(PEERS, "requirements.txt"));
const CORES = String(availableParallelism());

const { data, cases, isChosen, sizes, inTurns } = readSelection(Object.keys(INPUTS));

type Attempt = () => Promise<{ seconds: number; stdout: string }>;

const timed =
  (command: (scratch: string) => string[], env?: Record<string, string>): Attempt =>
  () =>
    timeInScratch(command, env);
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
    ...(isChosen(PROMPTFOO) && { [PROMPTFOO]: promptfoo(input) }),
    "Vertex AI's EvalTask, five of the metrics": () => evalTask(input),
  };
}

async function compareOn(name: string, rows: number) {
  const [kind] = INPUTS[name]!;
  const input = await inputFile(data, kind, rows);
  const flags = kind === "chinese" ? ["unspaced"] : [];
  const timings = await inTurns(
    {
      evalweir: ours(input),
      "evalweir, one thread": ours(input, { EVALWEIR_WORKERS: "1" }),
      "read, parse and rewrite": () => bareRewrite(input),
      "rouge-score-rs and bleuscore": python(input, "native", CORES, flags),
      [REFERENCE]: python(input, "reference", CORES, flags),
      ...(["sentences", "digests"].includes(name) && {
        "the same Python tools in one process": python(input, "reference", "1"),
      }),
      ...(name === "small" && !IS_SMOKE_TEST && slowPeers(input)),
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
  const reference = timings[REFERENCE];
  if (!reference || kind === "chinese") return;
  const difference =
    JSON.parse(own.stdout).summary_metrics["bleu/mean"] - JSON.parse(reference.stdout)["bleu/mean"];
  if (Math.abs(difference) > 1e-4) throw new Error(`BLEU differs by ${difference} on ${kind}`);
}

console.log(`${MACHINE}\n\n| Input | Tool | Time | Against evalweir |\n|---|---|---|---|`);
for (const name of cases) for (const rows of sizes([INPUTS[name]![1]], 20)) await compareOn(name, rows);
