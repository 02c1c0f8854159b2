import { expect, test } from "vitest";
import { toJsonl } from "../../../shared/dataset/formats/convert.ts";
import type { Reading } from "../../../shared/dataset/formats/source.ts";
import { file } from "../helpers.ts";

const says = (text: string) => ({ role: null, parts: [{ text, function_call: null, thought: null }] });
const events = {
  invocation_events: [{ author: "bot", content: { parts: [{ function_call: { name: "fill" } }] } }],
};
const cases = [
  {
    eval_id: "a",
    rubrics: [{ rubric_id: "1", rubric_content: { text_property: "Is it brief?" } }],
    conversation: [
      {
        user_content: says("Open."),
        final_response: says("Done."),
        intermediate_data: { tool_uses: [{ name: "open", args: null }] },
      },
      { userContent: says("Fill."), finalResponse: { parts: [{ text: null }] }, intermediateData: events },
    ],
  },
  { eval_id: "b", conversation: null, conversation_scenario: { starting_prompt: "Hi" } },
  { evalId: "c", conversation: [{ user_content: says("Hi"), intermediate_data: null }] },
];
const evalset = { eval_set_id: "locks", eval_cases: cases };

async function rowsOf(name: string, text: string, reading?: Reading) {
  const lines = Buffer.concat(await Array.fromAsync(toJsonl([file(name, text, 100)], reading)));
  return lines
    .toString()
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

test.each([
  ["a.evalset.json", JSON.stringify(evalset, null, 2), {}],
  ["a.test.json", JSON.stringify(evalset), { rows: "eval_cases" }],
  [
    "a.jsonl",
    `${JSON.stringify({ evalSetId: "x", evalCases: cases.slice(0, 1) })}\n${JSON.stringify({ evalCases: cases.slice(1) })}\n`,
    {},
  ],
])("%s has a row for each turn, and keeps a case without turns", async (name, text, reading) => {
  const rubrics = ["Is it brief?"];
  const history = [
    { role: "user", parts: [{ text: "Open." }] },
    { role: "model", parts: [{ text: "Done." }] },
  ];
  expect(await rowsOf(name, text, reading)).toEqual([
    {
      id: "a/1",
      eval_id: "a",
      turn: 1,
      prompt: "Open.",
      reference: "Done.",
      reference_trajectory: [{ tool_name: "open", tool_input: {} }],
      rubrics,
    },
    { id: "a/2", eval_id: "a", turn: 2, history, prompt: "Fill.", reference_trajectory: events, rubrics },
    cases[1],
    { id: "c/1", eval_id: "c", turn: 1, prompt: "Hi", reference_trajectory: [] },
  ]);
});

test("a spec that maps into the conversation gets a row for each case", async () => {
  const columns = { prompt: "conversation[0].user_content" };
  expect(await rowsOf("a.json", JSON.stringify(evalset), { rows: "eval_cases", columns })).toEqual(cases);
});
