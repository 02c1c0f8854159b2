/**
 * Counts the calls and tokens that faithfulness takes in evalweir, Ragas and DeepEval, on the same rows and the same
 * test server: `node bench/faithfulness.ts DATA_FOLDER`. The goal is half of each peer's calls or fewer at `samples: 1`.
 */
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type FakeRequest, startModelServer } from "../test/fakes/model-server.ts";
import { tokensIn } from "../test/fakes/server-quirks.ts";
import { pythonWith } from "../test/support/python.ts";
import { checkGoal, EVALWEIR, inScratch, IS_SMOKE_TEST, sized, timeProcess } from "./support/measure.ts";

interface Row {
  prompt: string;
  context: string[];
  response: string;
}

const [data] = process.argv.slice(2);
if (!data) throw new Error("Usage: node bench/faithfulness.ts DATA_FOLDER");
const all = readFileSync(join(data, "rag-ragtruth.jsonl"), "utf8")
  .trim()
  .split("\n")
  .map((line): Row => JSON.parse(line));
// One row for each question, so that no tool's cache can answer.
const rows = [
  ...new Map(all.filter(({ context }) => Array.isArray(context)).map((row) => [row.prompt, row])).values(),
]
  .slice(0, sized(50, 2))
  .map(({ prompt, context, response }) => ({ prompt, context, response }));

const segmenter = new Intl.Segmenter("en", { granularity: "sentence" });
const sentencesOf = (text: string) =>
  Array.from(segmenter.segment(text), ({ segment }) => segment.trim()).filter(Boolean);

/**
 * A scripted judge, the same for every tool: each sentence of the response is a claim, and all but the first are
 * supported. Each reason or piece of evidence is a sentence of the context.
 */
function answer(row: Row, { responseSchema, system = "" }: FakeRequest): object {
  const [claims, truths] = [sentencesOf(row.response), row.context.flatMap(sentencesOf)];
  const checked = claims.map((claim, i) => ({ claim, holds: i > 0, reason: truths[i % truths.length]! }));
  const asked = responseSchema?.properties ?? {};
  // Ragas puts its schema in the system message.
  if (system.includes("NLIStatementOutput"))
    return {
      statements: checked.map(({ claim, holds, reason }) => ({
        statement: claim,
        reason,
        verdict: Number(holds),
      })),
    };
  if (system.includes("StatementGeneratorOutput")) return { statements: claims };
  if (asked.truths) return { truths };
  // DeepEval asks for a reason only where a claim does not hold.
  if (asked.verdicts)
    return {
      verdicts: checked.map(({ holds, reason }) => (holds ? { verdict: "yes" } : { verdict: "no", reason })),
    };
  if (asked.reason) return { reason: truths[0] };
  if (asked.claims.items.type === "string") return { claims };
  return {
    claims: checked.map(({ claim, holds, reason }) => ({
      claim,
      evidence: reason,
      verdict: holds ? "supported" : "contradicted",
    })),
  };
}

const expected =
  rows.reduce((sum, { response }) => sum + 1 - 1 / sentencesOf(response).length, 0) / rows.length;

/** A peer takes the rows in order with `perRow` calls each, and not all of its prompts show which row they are for. */
async function count(command: (file: string, folder: string) => string[], perRow?: number) {
  const counts = { calls: 0, input: 0, output: 0 };
  await using server = await startModelServer({
    reply(request) {
      const isShown = (row: Row) =>
        request.prompt.includes(row.response) && request.prompt.includes(row.prompt);
      const row = perRow ? rows[Math.floor(counts.calls / perRow)]! : rows.find(isShown)!;
      const text = JSON.stringify(answer(row, request));
      const messages: { content: string | { text: string }[] }[] = request.body.messages;
      const parts = messages.flatMap(({ content }) =>
        typeof content === "string" ? content : content.map((part) => part.text),
      );
      counts.calls++;
      counts.input += tokensIn(parts.join("") + JSON.stringify(request.responseSchema ?? ""));
      counts.output += tokensIn(text);
      return text;
    },
  });
  const { stdout } = await inScratch((folder) => {
    const file = join(folder, "rows.jsonl");
    writeFileSync(file, rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
    return timeProcess(command(file, folder), server.env);
  });
  const printed = JSON.parse(stdout);
  const mean = perRow ? printed : printed.summary_metrics["faithfulness/mean"];
  assert.ok(Math.abs(mean - expected) < 1e-9, `${command("", "").join(" ")} gave ${mean}, not ${expected}`);
  if (perRow) assert.equal(counts.calls, perRow * rows.length);
  return counts;
}

const ours = (samples: number) =>
  count((file, folder) => [
    ...EVALWEIR,
    "run",
    file,
    `--home=${join(folder, "home")}`,
    "--metrics=faithfulness",
    "--json",
    "--set=judge.model=openai:gpt-4o-mini",
    `--set=judge.samples=${samples}`,
    "--set=judge.rpm=60000",
  ]);

async function countPeers() {
  const python = pythonWith(join(import.meta.dirname, "faithfulness/requirements.txt"));
  const peer = (tool: string, perRow: number) =>
    count((file) => [python, join(import.meta.dirname, "faithfulness/peer.py"), tool, file], perRow);
  return {
    Ragas: await peer("ragas", 2),
    DeepEval: await peer("deepeval", 4),
    "DeepEval, include_reason=False": await peer("deepeval-no-reason", 3),
  };
}

const once = await ours(1);
const peers: Record<string, typeof once> = IS_SMOKE_TEST ? {} : await countPeers();
console.log(`${rows.length} rows; a token is four characters\n`);
console.log("| Tool | Calls | Input tokens | Output tokens |\n|---|---|---|---|");
for (const [name, counts] of Object.entries({
  "evalweir, samples: 1": once,
  "evalweir, samples: 3": await ours(3),
  ...peers,
}))
  console.log(
    `| ${[name, ...Object.values(counts).map((figure) => figure.toLocaleString("en"))].join(" | ")} |`,
  );
const isMet = checkGoal(Object.values(peers).every(({ calls }) => 2 * once.calls <= calls));
console.log(`\nHalf of each peer's calls or fewer: ${isMet ? "met" : "MISSED"}`);
