/** An input and metrics for each family of metrics, and how one is timed on the command line. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Kind } from "./inputs.ts";
import { commandOf, ROOT, timeInScratch } from "./measure.ts";

export type Timing = { seconds: number; cpuSeconds?: number };

export const TEXT = ["exact_match", "bleu", "rouge_1", "rouge_2", "rouge_l", "rouge_l_sum"];
const TOOLS = ["tool_call_valid", "tool_name_match", "tool_parameter_key_match", "tool_parameter_kv_match"];
const CHECKS = ["json_valid", "contains", { metric: "regex", pattern: "\\d+ \\w+" }];
const JUDGE = {
  metric: "pointwise",
  template: "Rate {response} against {reference}.",
  scale: [1, 5],
  rpm: 1e6,
};
export const RANKING = [
  ...["ndcg", "retrieval_precision", "retrieval_recall"].map((metric) => ({ metric, k: 10 })),
  "mrr",
  "average_precision",
];
const AGENT = {
  metrics: [
    { metric: "column", name: "reward", column: "reward" },
    "trajectory_precision",
    "trajectory_recall",
    "trajectory_any_order_match",
  ],
  group_by: "task_id",
  columns: { reference_trajectory: "info.task.actions" },
};
const TRACE = {
  metrics: [{ metric: "trajectory_single_tool_use", tool_name: "get_weather" }],
  max_failed: 1,
};
const GROUPED = {
  metrics: [{ metric: "column", name: "grounded", column: "human_grounded" }],
  group_by: "source_id",
  slice_by: ["model"],
};

interface Case {
  kind: Kind;
  rows: number;
  format?: "csv";
  spec: object;
  usesModel?: true;
  /** The most time that the command line may take, as a multiple of a bare parse and rewrite. */
  bareGoal?: number;
}

export const CASES: Record<string, Case> = {
  short: { kind: "sentences", rows: 200_000, spec: { metrics: TEXT } },
  csv: { kind: "sentences", rows: 200_000, format: "csv", spec: { metrics: TEXT } },
  long: { kind: "long", rows: 30_000, spec: { metrics: TEXT } },
  chinese: { kind: "chinese", rows: 200_000, spec: { metrics: TEXT } },
  russian: { kind: "russian", rows: 100_000, spec: { metrics: ["chrf", "token_f1"] } },
  tools: { kind: "tools", rows: 100_000, spec: { metrics: TOOLS } },
  checks: { kind: "sentences", rows: 200_000, spec: { metrics: CHECKS } },
  chats: { kind: "chats", rows: 20_000, spec: { metrics: ["exact_match", "rouge_l"] }, bareGoal: 4 },
  agents: { kind: "agents", rows: 5000, spec: AGENT, bareGoal: 4 },
  traces: { kind: "traces", rows: 3500, spec: TRACE, bareGoal: 4 },
  rankings: { kind: "top-10", rows: 100_000, spec: { metrics: RANKING } },
  extraction: {
    kind: "choices",
    rows: 50_000,
    spec: { metrics: [{ metric: "classification", extract: "choice" }] },
  },
  trials: { kind: "trials", rows: 50_000, spec: { metrics: ["numeric_match"] } },
  groups: { kind: "groups", rows: 200_000, spec: GROUPED },
  judge: { kind: "sentences", rows: 3000, spec: { metrics: [JUDGE] }, usesModel: true },
  neural: {
    kind: "sentences",
    rows: 1000,
    usesModel: true,
    spec: { metrics: [{ metric: "embedding_similarity", model: "local:all-MiniLM-L6-v2" }] },
  },
};

/** Rows may fail only where the spec allows for it, as some of the traces hold no content. */
export function succeeded<T>({ run }: any, timing: T): T {
  const isAllowed = run.status === "partial" && run.spec.max_failed === 1 && !run.error;
  if (run.status !== "succeeded" && !isAllowed) throw new Error(JSON.stringify(run));
  return timing;
}

export async function inProcess(command: (home: string) => string[]) {
  const timing = await timeInScratch(command);
  return succeeded(JSON.parse(timing.stdout), timing);
}

export function throughCli(input: string, spec: object, build = ROOT) {
  return inProcess((home) => {
    const file = join(home, "spec.json");
    writeFileSync(file, JSON.stringify(spec));
    return [...commandOf(build), "run", input, "--spec", file, "--home", home, "--json"];
  });
}

/** Only reads the file, parses each line and writes it again. */
export function bareRewrite(input: string) {
  const program = join(ROOT, "bench/peers/rewrite.ts");
  return timeInScratch((scratch) => [process.execPath, program, input, join(scratch, "out")]);
}
