/**
 * Runs the command line against a real llama.cpp server, directly and through LiteLLM's proxy: structured output, a
 * context that is too short, and a 429. The model is too small to judge well, so only the form of its replies counts.
 */
import assert from "node:assert/strict";
import { type CleanUp, jsonl, workspace } from "../../support/workspace.ts";
import { CONTEXT_TOKENS, GATEWAY_KEY, startServers } from "./servers.ts";

const SCORES = [17, 83];
const SHORT = { response: "Paris is the capital of France." };
const LONG = { response: "one two three ".repeat(CONTEXT_TOKENS) };

await using stack = new AsyncDisposableStack();
const cleanUp: CleanUp = (action) => stack.defer(action);
const { direct, gateway } = await startServers(cleanUp);

async function judge(url: string, model: string, rows: object[], env: Record<string, string> = {}) {
  const folder = workspace({ OPENAI_BASE_URL: url, OPENAI_API_KEY: GATEWAY_KEY, ...env }, cleanUp);
  const metric = {
    metric: "pointwise",
    name: "fit",
    model: `openai:${model}`,
    samples: 1,
    template: "Is this true? {response}",
    scores: SCORES,
    generation: { temperature: 0, max_output_tokens: 64 },
  };
  folder.write("evalweir.yaml", JSON.stringify({ metrics: [metric] }));
  const { result, summary } = await folder.evaluate([folder.write("rows.jsonl", jsonl(rows))]);
  assert.ok(!summary.run.error, JSON.stringify(summary.run.error));
  return result.metrics_table as { "fit/score": number | null; "fit/reason"?: string }[];
}

function assertScored(row: { "fit/score": number | null } | undefined) {
  assert.ok(SCORES.includes(row!["fit/score"]!), JSON.stringify(row));
}

for (const [name, { url }] of Object.entries({ "llama.cpp": direct, LiteLLM: gateway })) {
  const [short, long] = await judge(url, "open", [SHORT, LONG]);
  assertScored(short);
  assert.equal(long!["fit/score"], null);
  assert.match(long!["fit/reason"]!, /^bad_request: .*exceeds the available context size/);
  console.log(`${name}: the reply follows the schema, and a prompt that is too long fails its row alone`);
}

const [unconstrained] = await judge(direct.url, "open", [SHORT], { EVALWEIR_STRUCTURED_OUTPUT: "false" });
assert.equal(unconstrained!["fit/score"], null, "The model needs no schema, so the above proves nothing.");
console.log(`llama.cpp: without the schema the row fails (${unconstrained!["fit/reason"]})`);

const rows = ["Paris", "Rome", "Bern"].map((city) => ({ response: `${city} is the capital of France.` }));
const table = await judge(gateway.url, "one-at-a-time", rows);
const refusals = gateway.log().match(/HTTP\/1\.1" 429/g)?.length ?? 0;
assert.ok(refusals > 0, "The gateway refused no call.");
for (const place of rows.keys()) assertScored(table[place]);
console.log(`LiteLLM: all ${rows.length} rows are scored after ${refusals} calls got 429`);
