/** The `rubric` metric's prompts, and the reply formats for writing a checklist and for marking numbered items. */
import { z } from "zod";
import { unpackCell } from "../../dataset/rows/cell.ts";
import type { Row } from "../../dataset/rows/row.ts";
import { RowFailure } from "../../util/errors.ts";
import { askForJson, objectSchema, readJson, type ReplyForm, unreadable } from "./reply.ts";
import { STEPS_SECTION } from "./row-values.ts";
import { decidedMedian } from "./sampling.ts";

export const MAX_ITEMS = 100;
export const TOKENS_PER_MARK = 60;

export const checklist = z.array(z.string().trim().min(1)).max(MAX_ITEMS);

/** The row's own checklist: a list, its JSON, or an item a line. Undefined if the cell is absent or blank. */
export function checklistOf(row: Row): string[] | undefined {
  const cell = unpackCell(row.get("rubrics"), JSON.parse);
  if (cell === undefined || (typeof cell === "string" && cell.trim() === "")) return undefined;
  const items = checklist.safeParse(
    typeof cell === "string" ? cell.split("\n").filter((line) => line.trim()) : cell,
  );
  if (items.success) return items.data;
  throw new RowFailure("wrong_type", `rubrics is not a list of up to ${MAX_ITEMS} texts`);
}

/** Shows no response, so that every response to a prompt is held to the same checklist. */
export const WRITING_TEMPLATE = `# Task
Write the checklist by which a response to the prompt below will be marked. Do not answer the prompt.
Cover each thing that it asks for, each limit that it sets, and what any sound response must get right.
Each item is one question about the response, can be settled by reading it, and has yes as the good answer.
Write three to eight items, or more if the prompt sets more demands. No two may test the same thing.

# System instruction
{system_instruction?}

# History
{history?}

# Prompt
{prompt}`;

export const MARKING_TEMPLATE = `# Task
You are marking a response that an AI model wrote, against a numbered checklist. Take each item by itself.
An item passes only if the response itself meets it in full: meeting a part, or promising to, does not pass.

# System instruction
{system_instruction?}

# History
{history?}

# Context
{context?}

# Prompt
{prompt?}

${STEPS_SECTION}# Response
{response}

# Checklist
{rubrics?}`;

const written = z.object({ rubrics: checklist.min(1) });

export function checklistForm(language: string | undefined): ReplyForm<string[]> {
  const rule = `Write the questions in ${language === undefined ? "English" : `this language: ${language}`}.`;
  return {
    instruction: askForJson('{"rubrics": ["<question>", …]}', rule, undefined),
    schema: objectSchema({ rubrics: { type: "array", items: { type: "string" } } }),
    read: (text) => readJson(text, written).rubrics,
  };
}

export const marks = z.array(
  z.object({ item: z.int(), explanation: z.string().default("(no explanation)"), passed: z.boolean() }),
);
const marked = z.object({ verdicts: marks });

export type Mark = z.output<typeof marks>[number];

export const MARK_EXAMPLE =
  '{"item": <its number>, "explanation": "<your reason, in a sentence>", "passed": <true or false>}';

export const MARKS_SCHEMA = {
  type: "array",
  items: objectSchema({
    item: { type: "integer" },
    explanation: { type: "string" },
    passed: { type: "boolean" },
  }),
};

/** Reads one mark for each of `count` items, in their order. */
export function marksForm(
  count: number,
  language: string | undefined,
  item = "item of the checklist",
): ReplyForm<Mark[]> {
  return {
    instruction: askForJson(
      `{"verdicts": [${MARK_EXAMPLE}, …]}`,
      `Give one verdict for every ${item}. Reason first, then decide.`,
      language,
    ),
    schema: objectSchema({ verdicts: MARKS_SCHEMA }),
    read: (text) => inOrder(readJson(text, marked).verdicts, count, text),
  };
}

/** Fails the reply unless it marks each of `count` items once. */
export function inOrder(given: Mark[], count: number, reply: string): Mark[] {
  const sorted = given.toSorted((a, b) => a.item - b.item);
  if (sorted.length !== count || sorted.some(({ item }, place) => item !== place + 1))
    throw unreadable(reply);
  return sorted;
}

export function markLine(item: string, { passed, explanation }: Mark): string {
  return `${passed ? "✓" : "✗"} ${item} — ${explanation}`;
}

/** For each item, one mark that agrees with the majority. Undefined until every item has a majority. */
export function decidedMarks(sheets: Mark[][], count: number): Mark[] | undefined {
  const settled = sheets[0]!.map((_, place) => {
    const given = sheets.map((sheet) => sheet[place]!);
    const majority = decidedMedian(
      given.map(({ passed }) => Number(passed)),
      count,
    );
    return given.find(({ passed }) => Number(passed) === majority);
  });
  return settled.every((mark) => mark !== undefined) ? settled : undefined;
}
