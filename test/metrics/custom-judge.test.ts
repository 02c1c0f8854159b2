/** Custom metrics with options and a judge, from a settings module and so across the sandbox. */
import { expect, onTestFinished, test } from "vitest";
import { startModelServer } from "../fakes/model-server.ts";
import { jsonl, workspace } from "../support/workspace.ts";

const SETTINGS = `
const schema = { type: "object", properties: { isKind: { type: "boolean" } }, required: ["isKind"] };
export const metrics = [
  {
    name: "kind",
    usesJudge: true,
    options: { audience: "adults" },
    async score({ response }, { options, judge }) {
      const { isKind } = await judge("Is {this} kind to " + options.audience + "?", { material: { response }, schema });
      return isKind;
    },
  },
  { name: "careless", usesJudge: true, score: (row, { judge }) => judge("Hm?", { material: row }).then(() => 1, () => 0) },
  { name: "undeclared", score: (row, { judge }) => judge("Hm?") },
];`;

async function setUp() {
  const judge = await startModelServer({
    reply: ({ prompt }) =>
      prompt.includes("mumble") ? '{"isKind": "so-so"}' : `{"isKind": ${prompt.includes("Please")}}`,
  });
  onTestFinished(() => judge.close());
  const space = workspace({ ...judge.env, EVALWEIR_SETTINGS: "settings.mjs" });
  space.write("settings.mjs", SETTINGS);
  space.write(
    "rows.jsonl",
    jsonl(["Please sit.", "Sit.", "Stay.", "mumble"].map((response) => ({ response }))),
  );
  const argumentsFor = (spec: object) => [
    "rows.jsonl",
    "--spec",
    space.write("spec.json", JSON.stringify(spec)),
  ];
  return { ...space, judge, argumentsFor };
}

test("the spec's options reach the code, and its questions are fenced, checked and cached", async () => {
  const { evaluate, argumentsFor, judge } = await setUp();
  const spec = { metrics: ["kind", { metric: "kind", name: "young", audience: "children" }, "undeclared"] };
  const { result } = await evaluate(argumentsFor(spec));
  expect(result.metrics_table.map((row: any) => row["young/score"])).toEqual([1, 0, 0, null]);
  expect(result.metrics_table[3]["young/reason"]).toContain("unreadable_reply");
  expect(result.metrics_table[0]["undeclared/reason"]).toContain("usesJudge");
  expect(result.statistics.kind.signature).not.toBe(result.statistics.young.signature);
  expect(judge.calls.map(({ prompt }) => prompt)).toContainEqual(
    expect.stringMatching(/<response-\w+>\nSit\.\n<.*Is \{this\} kind to children\?/s),
  );
  expect(result.run.usage.calls).toBe(judge.calls.length);

  const again = await evaluate(argumentsFor(spec));
  expect(again.result.run.usage.cached).toBeGreaterThanOrEqual(5);
  expect(again.result.summary_metrics).toEqual(result.summary_metrics);
});

test("a spent budget stops the run, even if the code catches the error", async () => {
  const { evaluate, argumentsFor, judge } = await setUp();
  const { result, status } = await evaluate(
    argumentsFor({ metrics: ["careless"], judge: { model: "openai:unpriced" }, max_calls: 2 }),
  );
  expect(judge.calls).toHaveLength(2);
  expect(result.statistics.careless).toMatchObject({ scored: 2, failed: 2 });
  expect([result.summary_metrics["careless/mean"], status]).toEqual([1, 3]);
});

test("a misspelt option, or one of another type, is refused", async () => {
  const { cli, argumentsFor } = await setUp();
  for (const option of [{ audiense: "all" }, { audience: 3 }]) {
    const { status, stderr } = await cli([
      "run",
      ...argumentsFor({ metrics: [{ metric: "kind", ...option }] }),
    ]);
    expect([status, stderr]).toEqual([2, expect.stringContaining(Object.keys(option)[0]!)]);
  }
});
