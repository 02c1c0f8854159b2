/** Google's own clients get from `serve` the scores that `evalweir run` gives. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { TRAJECTORY_QUALITY } from "../../../shared/vertex/fixed-judges.ts";
import { startModelServer } from "../../fakes/model-server.ts";
import { sentencePairs } from "../../support/rows.ts";
import { startServe } from "../../support/serve.ts";
import { hashingJudge } from "../../fakes/hashing-judge.ts";
import { runNode, runPython, runShell } from "./clients.ts";

const FREE_FORM = "From 1 to 5: {prompt} {response}";
const BLEU = { metric: "bleu", use_effective_order: false };
const TOOLS = ["tool_call_valid", "tool_name_match", "tool_parameter_key_match", "tool_parameter_kv_match"];
const TRAJECTORIES = ["exact_match", "in_order_match", "any_order_match", "precision", "recall"];

const callOf = (name: string, parameters: object) =>
  JSON.stringify({ content: "", tool_calls: [{ name, arguments: parameters }] });
const steps = (...names: string[]) => names.map((tool_name) => ({ tool_name, tool_input: { gate: 3 } }));
const ROUTES = [
  [],
  ["open_gate"],
  ["fill", "open_gate"],
  ["open_gate", "fill"],
  ["fill", "wait", "open_gate"],
];

const rows = sentencePairs(20).map(({ response, reference }, i) => ({
  prompt: `What happens at lock ${i}?`,
  response: i % 7 === 0 ? reference : i === 1 ? "the gate" : response,
  reference,
  baseline_model_response: reference.split(" ").toReversed().join(" "),
  call:
    i % 6 === 0
      ? "No call."
      : callOf(i % 4 ? "open_gate" : "fill", { gate: i % 3, [i % 2 ? "side" : "bank"]: "left" }),
  reference_call: callOf("open_gate", { gate: 1, side: "left", speed: 2 }),
  predicted_trajectory: steps(...ROUTES[i % ROUTES.length]!),
  reference_trajectory: steps("fill", "open_gate"),
}));

const event = (author: string, role: string, part: object) => ({ author, content: { role, parts: [part] } });
const conversations = rows.map(({ prompt, response }, i) => {
  const events = [
    event("user", "user", { text: prompt }),
    event("keeper", "model", { function_call: { name: "level", args: { lock_number: i } } }),
    event("keeper", "user", { function_response: { name: "level", response: { metres: 2.5 } } }),
    event("keeper", "model", { text: response }),
  ];
  const closing = [event("user", "user", { text: "And now?" }), ...events.slice(1)].slice(0, 1 + (i % 4));
  // The keys are in the order in which the SDK sends them, since the judge is shown this as JSON.
  const tools = [{ function_declarations: [{ description: "Reads a gauge.", name: "level" }] }];
  const agents = { keeper: { agent_id: "keeper", instruction: "Mind the locks.", tools } };
  return {
    agent_data: { agents, turns: [events, closing].map((events, turn_index) => ({ turn_index, events })) },
  };
});

/** Scores travel as 32-bit floats. */
function assertEqual(theirs: unknown, ours: unknown, what: string) {
  assert.ok(ours != null, `${what}: evalweir run has no value`);
  if (typeof ours !== "number") return assert.deepEqual(theirs, ours, what);
  assert.ok(
    typeof theirs === "number" && Math.abs(theirs - ours) < 1e-6,
    `${what}: ${String(theirs)} is not ${ours}`,
  );
}

/** For each metric of the result, but those in `only` if it is given. */
function assertSameScores(client: string, table: any[], result: any, only = Object.keys(result.statistics)) {
  assert.equal(table.length, rows.length);
  for (const name of only) {
    const column = ["raw_output", "pairwise_choice", "score"]
      .map((key) => `${name}/${key}`)
      .find((key) => key in result.metrics_table[0])!;
    table.forEach((row, i) =>
      assertEqual(row[column], result.metrics_table[i][column], `${client}, ${column}, row ${i}`),
    );
    assert.ok(
      new Set(table.map((row) => String(row[column]))).size > 1,
      `${column} is the same on every row`,
    );
  }
  console.log(`✓ ${client}: ${only.join(", ")}`);
}

await using models = await startModelServer({ reply: hashingJudge });
await using serve = await startServe(models.env);
const dataset = serve.write("data/rows.jsonl", rows);
const agentData = serve.write("data/agents.jsonl", conversations);
// One after another, since side by side each would compile the SDK's thousands of Python files.
const task = await runPython(serve, "eval_task.py", dataset);
const genai = await runPython(serve, "genai_client.py", dataset);
const platform = await runPython(serve, "agent_client.py", agentData);
const node = await runNode(serve, "node-client.cjs", dataset);
const operation = await runShell(serve, "curl.sh");

const judges = Object.entries(task.templates).map(([name, template]) => ({
  metric: name.includes("pair") ? "pairwise" : "pointwise",
  name,
  template,
}));
const text = await serve.run(dataset, {
  metrics: ["exact_match", BLEU, "rouge_1", "rouge_2", "rouge_l", "rouge_l_sum", ...judges],
});
assertSameScores("EvalTask", task.text, text);
for (const [key, value] of Object.entries(task.summary)) assertEqual(value, text.summary_metrics[key], key);

const columns = { response: "call", reference: "reference_call" };
assertSameScores("EvalTask", task.tools, await serve.run(dataset, { columns, metrics: TOOLS }));

const prompts = serve.write(
  "data/prompts.jsonl",
  rows.map(({ prompt, reference }) => ({ prompt, reference })),
);
const generated = await serve.run(prompts, { model: "gemini-under-test", metrics: ["rouge_1"] });
assertSameScores("EvalTask with a model", task.generated, generated);

const agents = await serve.run(dataset, {
  judge: { samples: 1 },
  metrics: [
    ...TRAJECTORIES.map((name) => `trajectory_${name}`),
    { metric: "trajectory_single_tool_use", tool_name: "open_gate" },
    { metric: "rubric", name: "rubric_based_instruction_following" },
    {
      metric: "pointwise",
      name: "once",
      template: "From 1 to 5: {response}",
      system_instruction: "Be strict.",
    },
  ],
});
assertSameScores("EvalTask in preview", task.agents, agents);
const raw = { metric: "pointwise", name: "raw", template: "Describe {response}", raw_output: true };
assertSameScores("EvalTask in preview", task.raw, await serve.run(dataset, { metrics: [raw] }));

const [logged, ...others] = await serve.cli("runs", "--experiment", "locks");
assert.deepEqual([logged.metadata.experiment_run, logged.run.status, others], ["first", "succeeded", []]);
assert.deepEqual(logged.summary_metrics, task.summary);
assert.equal((await serve.cli("runs", "--experiment", "agents")).length, 2);
assertEqual(task.experiment[0]["metric.bleu/mean"], text.summary_metrics["bleu/mean"], "get_experiment_df");
console.log("✓ experiments: in `evalweir runs` and in get_experiment_df");

const mixed = await serve.run(dataset, {
  metrics: [
    "exact_match",
    BLEU,
    "rouge_1",
    { metric: "safety", name: "safety_v1" },
    { metric: "pointwise", name: "free_form", template: FREE_FORM },
    { metric: "rubric", name: "general_quality_v1" },
  ],
});
assertSameScores("Client().evals", genai.table, mixed);
assertSameScores("Client().evals with generated rubrics", genai.with_rubrics, mixed, ["general_quality_v1"]);
const whole = await serve.run(agentData, {
  metrics: [
    { metric: "task_success", name: "multi_turn_task_success" },
    { metric: "tool_use_quality", name: "multi_turn_tool_use_quality" },
    { metric: "pointwise", name: "multi_turn_trajectory_quality", ...TRAJECTORY_QUALITY },
  ],
});
assertSameScores("agentplatform with agent_data", platform.whole, whole);
const single = await serve.run(serve.write("data/turns.jsonl", platform.single_rows), {
  metrics: [
    "tool_use_quality",
    { metric: "groundedness", name: "hallucination" },
    { metric: "rubric", name: "final_response_quality" },
  ],
});
assertSameScores("agentplatform with intermediate_events", platform.single, single);
assertSameScores("Node", node.table, await serve.run(dataset, { metrics: [BLEU, "instruction_following"] }));

assertEqual(genai.batch_mean, text.summary_metrics["bleu/mean"], "evaluateDataset from Python");
assertEqual(node.batch_mean, text.summary_metrics["bleu/mean"], "evaluateDataset from Node");
const { outputInfo, aggregationOutput } = operation.response;
const [mean, std] = aggregationOutput.aggregationResults.map((result: any) => result.rougeMetricValue.score);
assertEqual(mean, text.summary_metrics["rouge_2/mean"], "AVERAGE");
assertEqual(std, text.summary_metrics["rouge_2/std"], "STANDARD_DEVIATION");
const output = join(
  serve.home,
  outputInfo.gcsOutputDirectory.replace("gs://", ""),
  "evaluation_results.jsonl",
);
const batch = readFileSync(output, "utf8")
  .trim()
  .split("\n")
  .map((line) => {
    const [rouge, judged] = JSON.parse(line).evaluationResults;
    return {
      "rouge_2/score": rouge.rougeMetricValue.score,
      "free_form/score": judged.pointwiseMetricResult.score,
    };
  });
assertSameScores("evaluateDataset with curl", batch, text, ["rouge_2", "free_form"]);
