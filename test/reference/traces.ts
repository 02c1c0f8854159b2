/** Checks that real instrumentation's exports give the turns that were played, also shuffled, split and repeated. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { gzipSync } from "node:zlib";
import { cellsIn, scattered } from "../dataset/traces/helpers.ts";
import { file } from "../dataset/helpers.ts";
import { jsonl } from "../support/workspace.ts";
import { claim, readJsonl, resultOf } from "./outside.ts";

const turns = ["traces", "traces-rag"].flatMap((name) => readJsonl<any>(`data/expected/${name}.jsonl`));
const names = readdirSync(join(process.argv[2]!, "data/traces")).map((name) => name.replace(".jsonl", ""));
const recorded = [...new Set(turns.flatMap((turn) => Object.keys(turn.trace_ids)))];
claim(
  isDeepStrictEqual(names.toSorted(), recorded.sort()),
  `each of ${names.length} files has expected turns`,
);

/** The names of what differs between a row and its turn. */
function faults(name: string, turn: any, row: any): string[] {
  const hasText = name !== "adk-no-content";
  const isAnswered = hasText && !turn.failed;
  const calls: any[] = turn.tool_calls ?? [];
  const steps = row.messages?.slice(row.messages.findLastIndex(({ role }: any) => role === "user")) ?? [];
  const results = steps.filter(({ role }: any) => role === "tool");
  // A producer may wrap a result in JSON of its own.
  const bare = (text: string) => text.replaceAll("\\", "");
  const pairs: Record<string, unknown[]> = {
    error: [row.trace_error?.code, turn.failed ? "logged_error" : hasText ? undefined : "text_not_captured"],
    // ADK's older form records no request for a call that failed.
    prompt: [row.prompt, hasText && !(name === "adk-legacy" && turn.failed) ? turn.prompt : undefined],
    response: [row.response, isAnswered ? turn.response : undefined],
    conversation: [row.conversation_id, turn.conversation],
    model_calls: [row.model_calls, turn.model_calls ?? 1],
    // The stand-in model reported 20 tokens for each reply.
    tokens: [row.output_tokens, turn.failed ? undefined : 20 * (turn.model_calls ?? 1)],
    latency: [row.latency_in_seconds > 0, true],
    trajectory: [
      row.predicted_trajectory,
      isAnswered ? calls.map((call) => ({ tool_name: call.name, tool_input: call.arguments })) : undefined,
    ],
    results: [
      results.map(({ content }: any, i: number) => bare(content).includes(bare(calls[i]?.result ?? "\0"))),
      isAnswered ? calls.map(() => true) : [],
    ],
    retrieved_ids: [row.retrieved_ids, turn.retrieved_ids],
    // The GenAI conventions record no document's text, but the prompt's variable holds all of it.
    context: [row.context, name === "genai-rag" ? [turn.context.join("\n\n")] : turn.context],
  };
  return Object.keys(pairs).filter((key) => !isDeepStrictEqual(pairs[key]![0], pairs[key]![1]));
}

for (const name of names) {
  const requests = readJsonl<any>(`data/traces/${name}.jsonl`);
  const own = turns.filter((turn) => turn.trace_ids[name]);
  const rows = await cellsIn([file("a.jsonl", jsonl(requests))]);
  const wrong = own.flatMap((turn) =>
    faults(name, turn, rows.find(({ id }) => id === turn.trace_ids[name]) ?? {}),
  );
  claim(rows.length === own.length && wrong.length === 0, `${name}: ${rows.length} turns ${wrong.join(" ")}`);

  let alike = 0;
  for (let seed = 1; seed <= 20; seed++) {
    const pieces = scattered(requests, seed);
    const files = [
      file("a.jsonl.gz", gzipSync(jsonl(pieces.filter((_, i) => i % 2 === 0)))),
      file(
        "b.json",
        JSON.stringify(
          pieces.filter((_, i) => i % 2 === 1),
          null,
          1,
        ),
      ),
    ];
    alike += Number(isDeepStrictEqual(await cellsIn(files), rows));
  }
  claim(alike === 20, `${name}: the same rows from ${alike} of 20 shuffles over two files, with spans twice`);
}

const { metrics_table: table } = resultOf("data/traces", {
  metrics: [{ metric: "trajectory_single_tool_use", name: "used", tool_name: "get_weather" }],
});
const scores = table.map((row) => row["used/score"]);
const tally = [1, 0, null].map((score) => scores.filter((one) => (one ?? null) === score).length);
claim(
  isDeepStrictEqual(tally, [10, 44, 16]),
  `the command on the folder: ${tally.join(", ")} used, did not, failed`,
);
