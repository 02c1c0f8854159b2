/** An input and metrics for each family of metrics, and how one is timed on the command line. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Kind } from "./inputs.ts";
import { commandOf, cpuSecondsOf, inScratch, ROOT, timeProcess } from "./measure.ts";

export type Timing = { seconds: number; cpuSeconds?: number };

const TEXT = ["exact_match", "bleu", "rouge_1", "rouge_2", "rouge_l", "rouge_l_sum"];
const TOOLS = ["tool_call_valid", "tool_name_match", "tool_parameter_key_match", "tool_parameter_kv_match"];
const CHECKS = ["json_valid", "contains", { metric: "regex", pattern: "\\d+ \\w+" }];
const JUDGE = {
  metric: "pointwise",
  template: "Rate {response} against {reference}.",
  scale: [1, 5],
  rpm: 1e6,
};
export const CASES: Record<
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

export function succeeded<T>(summary: any, timing: T): T {
  if (summary.run.status !== "succeeded") throw new Error(JSON.stringify(summary.run));
  return timing;
}

export async function inProcess(command: (home: string) => string[]): Promise<Timing> {
  const before = cpuSecondsOf(process.pid, "children");
  const { seconds, stdout } = await inScratch((home) => timeProcess(command(home)));
  return succeeded(JSON.parse(stdout), {
    seconds,
    cpuSeconds: cpuSecondsOf(process.pid, "children") - before,
  });
}

export function throughCli(input: string, metrics: unknown[], build = ROOT) {
  return inProcess((home) => {
    const spec = join(home, "spec.json");
    writeFileSync(spec, JSON.stringify({ metrics }));
    return [...commandOf(build), "run", input, "--spec", spec, "--home", home, "--json"];
  });
}
