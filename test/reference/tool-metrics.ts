/**
 * Checks the tool metrics against recorded facts about function calls from the Berkeley Function Calling
 * Leaderboard. The facts are plain equalities, not Vertex AI's scores, so only what they imply is checked.
 */
import { Row } from "../../shared/dataset/rows/row.ts";
import { toolMetrics } from "../../shared/metrics/registry.ts";
import { looksLikeToolCalls } from "../../shared/metrics/tools/read-calls.ts";
import { create } from "../metrics/scoring.ts";
import { readJsonl } from "./outside.ts";

interface Example {
  id: string;
  response: { tool_calls: { name: string; arguments: unknown }[] };
  reference: unknown;
}

interface Facts {
  id: string;
  same_names_in_order: number;
  same_calls_in_order: number;
}

const metrics = toolMetrics
  .filter(({ name }) => name !== "trajectory_single_tool_use")
  .map(({ name }) => [name, create(name)] as const);

function scoresOf(response: unknown, reference: unknown): Record<string, unknown> {
  const row = new Row({
    response,
    reference,
    predicted_trajectory: response,
    reference_trajectory: reference,
  });
  return Object.fromEntries(metrics.map(([name, metric]) => [name, metric.score(row)]));
}

function otherShapes({ tool_calls: calls }: Example["response"]): unknown[] {
  const parts = calls.map((call) => ({ functionCall: { name: call.name, args: call.arguments } }));
  const functions = calls.map((call) => ({
    function: { ...call, arguments: JSON.stringify(call.arguments) },
  }));
  return [
    JSON.stringify({ tool_calls: calls }),
    { candidates: [{ content: { role: "model", parts } }] },
    { choices: [{ message: { role: "assistant", tool_calls: functions } }] },
  ];
}

/** Undefined where the row's facts imply nothing. */
function claimsAbout(
  { id, response, reference }: Example,
  facts?: Facts,
): Record<string, boolean | undefined> {
  const scores = scoresOf(response, reference);
  return {
    "the files agree on the row's id": id === facts?.id,
    "the reference looks like tool calls": looksLikeToolCalls(reference),
    "trajectory_exact_match equals same_calls_in_order":
      scores.trajectory_exact_match === facts?.same_calls_in_order,
    "the same calls score 1 on every metric": facts?.same_calls_in_order
      ? Object.values(scores).every((score) => score === 1)
      : undefined,
    "the same names score 1 on tool_name_match": facts?.same_names_in_order
      ? scores.tool_name_match === 1
      : undefined,
    "a JSON string and Gemini's and OpenAI's shapes score the same": otherShapes(response).every(
      (shape) => JSON.stringify(scoresOf(shape, reference)) === JSON.stringify(scores),
    ),
  };
}

const facts = readJsonl<Facts>("data/expected/tools.jsonl");
const examples = readJsonl<Example>("data/tools.jsonl");
const results = examples.flatMap((example, place) =>
  Object.entries(claimsAbout(example, facts[place]))
    .filter(([, holds]) => holds !== undefined)
    .map(([claim, holds]) => ({ claim, holds, id: example.id })),
);

for (const [claim, rows] of Map.groupBy(results, (result) => result.claim)) {
  const wrong = rows.filter((row) => !row.holds).map((row) => row.id);
  console.log(`${rows.length - wrong.length}/${rows.length}  ${claim}`);
  if (wrong.length > 0) {
    console.log(`  not for ${wrong.slice(0, 10).join(", ")}`);
    process.exitCode = 1;
  }
}
