import { expect, test } from "vitest";
import { parse } from "yaml";
import { toJsonl } from "../../shared/dataset/formats/convert.ts";
import { firstRowsOf, searchedRowsOf } from "../../shared/runs/splitter/input.ts";
import { checkMappings } from "../../shared/scoring/check-columns.ts";
import { planFor } from "../../shared/scoring/check.ts";
import type { Runtime } from "../../shared/scoring/runtime.ts";
import { settingsOf } from "../../shared/spec/settings.ts";
import { parseSpec } from "../../shared/spec/spec.ts";
import { file } from "../dataset/helpers.ts";
import { scripted } from "../metrics/judge/harness.ts";
import { jsonl } from "../support/workspace.ts";

const runtime = { settings: settingsOf({}) } as Runtime;

/** The first rows, if the run would go ahead. */
async function accepted(content: string | object, given: object = {}) {
  const spec = parseSpec(given);
  const text = typeof content === "string" ? content : jsonl([content].flat());
  const lines = () => toJsonl([file("data", text)], spec);
  const rows = await firstRowsOf(lines(), spec);
  await checkMappings(planFor(runtime, spec, rows), rows, () => searchedRowsOf(lines(), spec));
  return rows;
}

const refusal = (content: string | object, spec?: object) =>
  accepted(content, spec).then(
    () => "accepted",
    (error: Error) => error.message,
  );

/** Pastes the refusal's lines into the spec. */
async function following(content: string | object, spec: object = {}) {
  const lines = [...(await refusal(content, spec)).matchAll(/`((?:rows|columns): [^`]*)`/g)];
  expect(lines.length).toBeGreaterThan(0);
  return accepted(content, { ...spec, ...parse(lines.map(([, line]) => line).join("\n")) });
}

const cases = [
  { eval_id: "a", response: "Lyon", reference: "Lyon" },
  { eval_id: "b", response: "Oslo", reference: "Bern" },
];
const each = (row: (response: string, reference: string) => object) =>
  cases.map(({ response, reference }) => row(response, reference));

test.each(
  Object.entries({
    "a nested list": JSON.stringify({ eval_set_id: "weir", eval_cases: cases }, null, 4),
    "a compact layout": `{"eval_set_id":"weir","eval_cases":[\n ${cases.map((row) => JSON.stringify(row)).join(",\n ")}\n]}`,
    "a list on one line": { tags: [{ name: "x" }], run: { "test set": cases } },
    "a document on each line": cases.map((row) => ({ suite: [{ name: "s", checks: [row] }] })),
    "a nested list with other names": { tests: each((output, target) => ({ output, target })) },
    "a near miss in spelling": each((output, gold) => ({ preference: "1", resource: "x", output, gold })),
    "lists of one": each((response, target) => ({ resps: [[response]], target })),
    "an answer beside an output": each((model_output, answer) => ({
      model: "m",
      output_tokens: 3,
      model_output,
      answer,
    })),
    "an answer beside a target": each((answer, target) => ({ answer, target_lang: "fr", target })),
    "nested objects": each((text, gold) => ({
      result: { output: { text } },
      doc: { gold: [{ text: gold }] },
    })),
    "headers with spaces": "Model answer,Expected: answer\nLyon,Lyon\nOslo,Bern",
    "a conversation": each((value, ideal) => ({
      conversations: [
        { from: "human", value: "?" },
        { from: "gpt", value },
      ],
      ideal,
    })),
  }),
)("following the advice for %s gives the right rows", async (_name, content) => {
  for (const spec of [{}, { metrics: "exact_match" }]) {
    const rows = await following(content, spec);
    expect(rows.map((row) => [row.text("response"), ...row.texts("reference")])).toEqual([
      ["Lyon", "Lyon"],
      ["Oslo", "Bern"],
    ]);
  }
});

test("advice keeps the mappings and the list that the spec has", async () => {
  const content = { sets: [{ checks: each((out, gold) => ({ out, gold })) }] };
  const rows = await following(content, { rows: "sets", columns: { response: "out" } });
  expect(rows.map((row) => row.text("response") + row.text("reference"))).toEqual(["LyonLyon", "OsloBern"]);
});

test("advice says where it cannot tell", async () => {
  const spec = { metrics: "exact_match" };
  expect(await refusal({ question: "?", answer: "a", preference: 1 }, spec)).toMatch(
    /`columns: { response: YOURS, reference: YOURS }`, or name a `model`/,
  );
  expect(await refusal({ resps: "a", filtered_resps: "b", reference: "a" }, spec)).toMatch(
    /response: resps }` \(response may also be "filtered_resps"\)/,
  );
});

test("a document too large for one row is pointed to `rows`", async () => {
  const many = Array.from({ length: 9000 }, () => ({ response: "x".repeat(1000), reference: "y" }));
  expect(await refusal({ id: "weir", eval_cases: many })).toMatch(/over the limit.*`rows: eval_cases`/);
});

const passage = "The lock opens at six, and shuts at dusk.";
const grounded = { prompt: "When does the lock open?", response: "At six.", passages: [{ text: passage }] };

test("groundedness is not judged without passages that the row has under another name", async () => {
  const spec = { metrics: "groundedness" };
  expect((await following(grounded, spec))[0]!.get("context")).toEqual([passage]);
  expect(await refusal({ ...grounded, prompt: `Given "${passage}"\nWhen?` }, spec)).toBe("accepted");
  expect(await refusal({ ...grounded, passages: undefined, document: "lock.pdf" }, spec)).toBe("accepted");
  expect(await refusal(grounded, { metrics: "fluency" })).toBe("accepted");
});

test.each([
  [{ context: "pasages" }, /context is mapped to "pasages", which no row has.*did you mean "passages"/],
  [{ context: "passages[*].txt" }, /which no row has.*`columns: { context: "passages\[\*\].text" }`/],
  [{ passages: "context" }, /wrong way round: write `columns: { context: passages }`/],
  [{ id: "key" }, /id is mapped to "key", which no row has/],
  [{ retrieved_contexts: "passages" }, /nothing reads "retrieved_contexts" \(did you mean "context"\?\)/],
])("the mapping %j refuses the run", async (columns, message) => {
  expect(await refusal(grounded, { metrics: "fluency", columns })).toMatch(message);
});

test("a mapping may match only a late row, or a column that is generated", async () => {
  const rows = [...Array(2500).fill(cases[0]), { ...cases[1], notes: "late" }];
  expect(await refusal(rows, { columns: { context: "notes" } })).toBe("accepted");
  expect(await refusal(rows, { columns: { context: "nodes" } })).toMatch(/no row has \(2501 read/);
  const spec = { model: "openai:m", metrics: "fluency", columns: { response: "out" } };
  expect(await refusal({ prompt: "?" }, spec)).toBe("accepted");
});

test("DeepEval's goldens need a model, and may have one beside old outputs", async () => {
  const goldens = "input,actual_output,expected_output\nWhere?,,Lyon\n";
  expect(await refusal(goldens)).toMatch(/needs the column response.*name a `model`/);
  expect(await refusal(`${goldens}Where?,Oslo,Bern\n`, { model: "openai:m" })).toBe("accepted");
  expect(await refusal(`${goldens}Where?,Oslo,Bern\n`)).toBe("accepted");
});

const said = (...roles: string[]) => roles.map((role) => ({ role, content: "Hello." }));
const call = { role: "assistant", tool_calls: [{ id: "c", function: { name: "tide", arguments: "{}" } }] };
const openLog = [...said("user"), call, { role: "tool", tool_call_id: "c", content: "high" }];

test.each([
  [{ prompt: "a", response: "b", context: ["c"] }, "faithfulness, context_relevance"],
  [{ prompt: "a", response: "b", baseline_model_response: "c" }, "pairwise_instruction_following"],
  [{ prompt: "a", response: "b" }, "instruction_following"],
  [{ response: "b", context: "c" }, "faithfulness"],
  [{ messages: said("user", "assistant") }, "instruction_following"],
  [{ messages: said("user", "assistant", "user", "assistant") }, "multi_turn_chat_quality"],
  [{ messages: openLog }, "task_success, tool_use_quality"],
])("a refusal of %j for want of a metric suggests %s, which then runs", async (row, judges) => {
  expect(await refusal(row)).toContain(`\`metrics: [${judges}]\``);
  expect(await refusal(row, { metrics: judges.split(", ") })).toBe("accepted");
});

test("a refusal says why a log has no response, and a hosted model no trajectory", async () => {
  expect(await refusal({ messages: openLog }, { metrics: ["fluency"] })).toContain(
    "do not end with an answer",
  );
  expect(await refusal({ prompt: "a", reference_trajectory: [] }, { model: "openai:x" })).toContain(
    "openai:x runs no tools",
  );
});

test.each([
  [
    [
      [1, 0],
      [2, 0],
      [1, 1],
    ],
    {},
    "task_id",
  ],
  [
    [
      [1, 0],
      [2, 0],
    ],
    {},
    "task_id",
  ],
  [
    [
      [1, 0],
      [1, 1],
    ],
    { group_by: "reference" },
    "reference",
  ],
  // A task with several rows in one trial is no case.
  [
    [
      [1, 0],
      [1, 0],
    ],
    {},
    undefined,
  ],
  [[[1], [2]], {}, undefined],
])("the tasks and trials %j, with the spec %j, are grouped by %s", async (pairs, spec, column) => {
  const rows = await accepted(
    pairs.map(([task_id, trial]) => ({ task_id, trial, response: "a", reference: "a" })),
  );
  expect(planFor(runtime, parseSpec(spec), rows).spec.group_by).toBe(column);
});

test.each([
  { prompt: "Hello.", response: "Old." },
  { messages: [...said("user"), { role: "assistant", content: "Old." }] },
])("a model replaces the response of %j once the refusal is followed", async (cells) => {
  const spec = { model: "m", metrics: ["fluency"] };
  const [row] = await following(cells, spec);
  const { calls, services } = scripted(() => "New.");
  await planFor(runtime, parseSpec(spec), [row!]).inference!.fill(row!, services);
  expect(calls[0]!.request.messages).toEqual([{ role: "user", text: "Hello." }]);
  expect(row!.text("response")).toBe("New.");
  expect(JSON.stringify(row!.get("conversation"))).toMatch(/^(?!.*Old).*New/);
});
