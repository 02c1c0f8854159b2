import { stringify } from "csv-stringify/sync";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isObject } from "../../shared/util/json.ts";
import { rowsOf } from "../dataset/helpers.ts";
import { fenced } from "../metrics/judge/harness.ts";
import { arrowParquet } from "../support/arrow-parquet.ts";
import { jsonl } from "../support/workspace.ts";
import { type Conversation, FAMILIES, logOf } from "./families.ts";
import { prompter, scorer } from "./outcomes.ts";

type Cells = Record<string, unknown>;

const FORMATS: Record<string, (rows: Cells[]) => string | Uint8Array> = {
  jsonl,
  csv: (rows) => stringify(rows, { header: true }),
  parquet: arrowParquet,
};

const WORDS = ["gate", "Écluse", "水", "🌊", '"open"', "a,b", "it's", "x\ny", "{prompt}", "\\n", "None", "7"];
const text = fc
  .array(fc.constantFrom(...WORDS), { minLength: 1, maxLength: 4 })
  .map((words) => words.join(" "));
const maybeText = fc.option(text, { nil: undefined });
const call = fc.record({
  id: fc.uuid(),
  name: fc.constantFrom("level", "open", "note"),
  // The keys are in the order in which a judge is shown them.
  input: fc.record(
    { gate: fc.integer(), pool: text, tags: fc.array(text, { maxLength: 2 }), urgent: fc.boolean() },
    { requiredKeys: [] },
  ),
  result: text,
});
const step = fc.record({
  thought: maybeText.map((said) => said && `SECRET ${said}`),
  text: maybeText,
  calls: fc.array(call, { minLength: 1, maxLength: 3 }),
});
const answer = fc.record({ thought: fc.constantFrom("SECRET", undefined), text, calls: fc.constant([]) });
const turn = fc.record({
  prompt: text,
  replies: fc.tuple(fc.array(step, { maxLength: 2 }), answer).map(([steps, last]) => [...steps, last]),
});
const conversation: fc.Arbitrary<Conversation> = fc.record({
  system: text,
  turns: fc.array(turn, { minLength: 1, maxLength: 3 }),
});
const conversations = fc.array(conversation, { minLength: 2, maxLength: 3 });

const score = scorer("exact_match", "trajectory_exact_match");
const grounded = prompter("groundedness");
const whole = prompter("pointwise", { template: "{conversation}" });

async function outcomesOf(rows: Cells[], format: string) {
  const read = await rowsOf(`logs.${format}`, FORMATS[format]!(rows));
  return Promise.all(read.map(async (row) => [...(await score(row)), await grounded(row), await whole(row)]));
}

function referencesOf({ turns }: Conversation) {
  const replies = turns.flatMap(({ replies }) => replies);
  const calls = replies.flatMap(({ calls }) => calls);
  return {
    reference: replies.at(-1)!.text,
    reference_trajectory: JSON.stringify(
      calls.map(({ name, input }) => ({ tool_name: name, tool_input: input })),
    ),
  };
}

function transcriptOf({ system, turns }: Conversation) {
  const paragraphs = turns.flatMap(({ prompt, replies }) => [
    `user: ${prompt}`,
    ...replies.flatMap(({ text, calls }) => [
      ...(text === undefined ? [] : [`assistant: ${text}`]),
      ...calls.map(
        ({ name, input, result }) =>
          `assistant calls ${name}: ${JSON.stringify(input, Object.keys(input).sort())}\n${name} returns: ${result}`,
      ),
    ]),
  ]);
  return [`system: ${system}`, ...paragraphs].join("\n\n");
}

/** Where the log's messages, parts and calls stand. */
function placesIn(value: unknown): { list: unknown[]; place: number }[] {
  if (isObject(value)) return Object.values(value).flatMap(placesIn);
  if (!Array.isArray(value)) return [];
  return value.flatMap((item, place) => (isObject(item) ? [{ list: value, place }, ...placesIn(item)] : []));
}

const RUNS = { seed: 14, numRuns: 8 };

test.each(Object.keys(FAMILIES))("%s gives the same scores and judge prompts in every format", (name) =>
  fc.assert(
    fc.asyncProperty(conversations, async (all) => {
      const rowsIn = (family: string) =>
        all.map((one) => ({ ...logOf(one, FAMILIES[family]!), ...referencesOf(one) }));
      const expected = await outcomesOf(rowsIn("openai"), "jsonl");
      all.forEach((one, place) => {
        const [text, calls, groundedness, shown] = expected[place]!;
        expect([text, calls, fenced(shown as string, "conversation")]).toEqual([1, 1, transcriptOf(one)]);
        expect(groundedness).not.toContain("SECRET");
        for (const { name, result } of one.turns.at(-1)!.replies.flatMap(({ calls }) => calls))
          expect(fenced(groundedness as string, "steps")).toContain(`${name} returns: ${result}`);
      });
      for (const format of Object.keys(FORMATS))
        expect(await outcomesOf(rowsIn(name), format), format).toEqual(expected);
    }),
    RUNS,
  ),
);

const unknown = fc.constantFrom<object>(
  { type: "hologram", text: "x" },
  { hologram: { beam: "x" } },
  { part_kind: "hologram", content: "x" },
  { role: "oracle", content: "x" },
  {},
);

test.each(Object.keys(FAMILIES))("%s with an unknown message, part or call fails that row alone", (name) =>
  fc.assert(
    fc.asyncProperty(conversation, fc.nat(), unknown, async (one, choice, stranger) => {
      const [good, bad] = [1, 2].map(() => ({ ...logOf(one, FAMILIES[name]!), ...referencesOf(one) }));
      const places = placesIn(bad);
      const { list, place } = places[choice % places.length]!;
      list[place] = stranger;
      for (const format of Object.keys(FORMATS)) {
        const [kept, failed] = await outcomesOf([good!, bad!], format);
        expect(kept!.slice(0, 2), format).toEqual([1, 1]);
        expect(failed, format).toEqual(Array(4).fill("unknown_shape"));
      }
    }),
    { ...RUNS, numRuns: 15 },
  ),
);
