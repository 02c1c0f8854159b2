/** One conversation, as real SDKs save it, gets the same scores and shows a judge the same text. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { startModelServer } from "../../fakes/model-server.ts";
import { nodeModulesWith } from "../../support/npm.ts";
import { pythonWith } from "../../support/python.ts";
import { startServe } from "../../support/serve.ts";

const PACKAGES = ["ai@7.1.24", "@langchain/core@1.5.7", "zod@4.7.3"];

const SCRIPT = {
  system: "Be brief.",
  greeting: "Hello.",
  welcome: "Good day.",
  prompt: "How high is the water?",
  thought: "The gauge will know.",
  calls: [
    { id: "call_1", name: "level", input: { pool: "upper" }, result: "2.41 m" },
    { id: "call_2", name: "gates", input: {}, result: "closed" },
  ],
  answer: "It stands at 2.41 metres.",
};

const SHOWN = `system: Be brief.

user: Hello.

assistant: Good day.

user: How high is the water?

assistant calls level: {"pool":"upper"}
level returns: 2.41 m

assistant calls gates: {}
gates returns: closed

assistant: It stands at 2.41 metres.`;

const pathOf = (name: string) => join(import.meta.dirname, name);

// The judge gives back its prompt as its explanation.
await using judge = await startModelServer({
  reply: ({ prompt }) => JSON.stringify({ explanation: prompt, score: 1 }),
});
await using serve = await startServe(judge.env);

const script = serve.write("script.json", [SCRIPT]);
const logs: object[][] = [
  await serve.json(pythonWith(pathOf("requirements.txt")), [pathOf("logs.py"), script]),
  await serve.json(process.execPath, [pathOf("logs.cjs"), script], { NODE_PATH: nodeModulesWith(PACKAGES) }),
];
assert.ok(logs.every((rows) => rows.length > 0));

const expected = {
  reference: SCRIPT.answer,
  reference_trajectory: SCRIPT.calls.map(({ name, input }) => ({ tool_name: name, tool_input: input })),
};
const rows = logs.flat().map((log) => ({ ...log, ...expected }));
const whole = { metric: "pointwise", name: "whole", template: "{conversation}" };
const { metrics_table: table } = await serve.run(serve.write("logs.jsonl", rows), {
  metrics: ["exact_match", "trajectory_exact_match", "groundedness", whole],
});
assert.equal(table.length, rows.length);

for (const row of table) {
  const grounded: string = row["groundedness/explanation"] ?? "";
  const claims = {
    "the answer matches": row["exact_match/score"] === 1,
    "the calls match": row["trajectory_exact_match/score"] === 1,
    "{conversation} is the whole log": row["whole/explanation"]?.includes(`>\n${SHOWN}\n<`),
    "groundedness sees the results": grounded.includes("level returns: 2.41 m"),
    "groundedness sees what it does in the first log": grounded === table[0]["groundedness/explanation"],
  };
  const broken = Object.entries(claims).flatMap(([claim, holds]) => (holds ? [] : [claim]));
  console.log(broken.length === 0 ? `ok     ${row.id}` : `WRONG  ${row.id}; not so: ${broken.join("; ")}`);
  if (broken.length === 0) continue;
  console.log(JSON.stringify(row));
  process.exitCode = 1;
}
