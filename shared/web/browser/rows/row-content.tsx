/** What a row holds apart from its scores, each part in the form that suits it. */
import type { VNode } from "preact";
import { sortedKeys } from "../../../dataset/rows/cell-text.ts";
import type { Row } from "../../../dataset/rows/row.ts";
import { passagesOf } from "../../../metrics/judge/passages.ts";
import { rankingOf } from "../../../metrics/retrieval/ranking.ts";
import { callsOf } from "../../../metrics/tools/read-calls.ts";
import { unlessFailed } from "../../../util/errors.ts";
import { parseExact, parseOrUndefined, parseVerbatim, stringifyExact } from "../../../util/json.ts";
import { unpackCell } from "../../../dataset/rows/cell.ts";
import { Field } from "../components/dialog.tsx";
import { type Labelled, WordDiff } from "../components/word-diff.tsx";
import { textOf } from "../format.ts";
import { Passages } from "./passages.tsx";
import { CallDiff, Calls, Conversation, type LabelledCalls } from "./steps.tsx";
import type { TableRow } from "./table-row.ts";

export const INPUTS = ["prompt", "source"];
export const COUNTERPARTS = ["reference", "baseline_model_response"];

/** A part of the view, and the columns that it shows in full. */
export interface Block {
  view: VNode;
  columns: string[];
}

/** `signatures` are those of the row's metrics, which say what counts as a difference. */
export function contentOf(row: TableRow, signatures: string[], relevant?: boolean[]): Block[] {
  return [
    ...(conversation(row.read) ?? texts(row, "prompt")),
    ...texts(row, "source"),
    ...passages(row.read, relevant),
    ...ranking(row.read),
    ...(calls(row.read, "reference_trajectory", "predicted_trajectory") ?? []),
    ...(replyCalls(row) ?? answers(row, signatures)),
  ];
}

function labelled(row: TableRow, column: string): Labelled[] {
  return row
    .texts(column)
    .map((text, i, all) => ({ label: all.length > 1 ? `${column} ${i + 1}` : column, text }));
}

function texts(row: TableRow, column: string): Block[] {
  return labelled(row, column).map(({ label, text }) => ({
    view: <Field label={label}>{text}</Field>,
    columns: [column],
  }));
}

/** All that came before the response, if that is more than the prompt. */
function conversation(row: Row): Block[] | undefined {
  const all = unlessFailed(() => row.messages("conversation")) ?? [];
  const hasResponse = all.at(-1)?.role === "assistant" && row.has("response") && !row.failureIn("response");
  const messages = hasResponse ? all.slice(0, -1) : all;
  if (messages.length < 2) return undefined;
  const columns = ["messages", "conversation", "system_instruction", "history", "prompt", "steps"];
  return [{ view: <Conversation label="conversation" messages={messages} />, columns }];
}

function passages(row: Row, relevant: boolean[] | undefined): Block[] {
  const found = Array.isArray(unlessFailed(() => row.get("context"))) && unlessFailed(() => passagesOf(row));
  return found
    ? [{ view: <Passages label="context" passages={found} relevant={relevant} />, columns: ["context"] }]
    : [];
}

function ranking(row: Row): Block[] {
  const ids = unlessFailed(() => unpackCell(row.exact("retrieved_ids"), parseExact));
  if (!Array.isArray(ids)) return [];
  const hits = unlessFailed(() => rankingOf(row))?.hits;
  const relevant = hits && ids.map((_, i) => hits.some(({ rank }) => rank === i + 1));
  const shown = ids.map((id: unknown) => (typeof id === "string" ? id : stringifyExact(id)));
  return [
    {
      view: <Passages label="retrieved_ids" passages={shown} relevant={relevant} />,
      columns: ["retrieved_ids"],
    },
  ];
}

function callsIn(row: Row, label: string): LabelledCalls | undefined {
  const found = row.has(label) ? unlessFailed(() => callsOf(row, label)) : undefined;
  return found && { label, calls: found };
}

function calls(row: Row, expected: string, made: string): Block[] | undefined {
  const [before, after] = [callsIn(row, expected), callsIn(row, made)];
  if (before && after)
    return [{ view: <CallDiff before={before} after={after} />, columns: [expected, made] }];
  // Calls that come from the log are in the conversation already.
  const only = before ?? (Object.hasOwn(row.cells, row.pathOf(made)) ? after : undefined);
  return only && [{ view: <Calls {...only} />, columns: [only.label] }];
}

/** A response that calls tools, with any text that it has besides. */
function replyCalls(row: TableRow): Block[] | undefined {
  const made = callsIn(row.read, "response");
  if (!made?.calls.length || made.calls.some(({ identity }) => identity === undefined)) return undefined;
  const { content } = (unlessFailed(() => row.read.get("response")) ?? {}) as { content?: unknown };
  const remark = typeof content === "string" && content !== "" && (
    <Field label="response text">{content}</Field>
  );
  const expected = callsIn(row.read, "reference");
  return [
    ...(remark ? [{ view: remark, columns: [] }] : []),
    ...(expected ? [] : texts(row, "reference")),
    expected
      ? { view: <CallDiff before={expected} after={made} />, columns: ["reference", "response"] }
      : { view: <Calls {...made} />, columns: ["response"] },
    ...texts(row, "baseline_model_response"),
  ];
}

function answers(row: TableRow, signatures: string[]): Block[] {
  const [response, ...more] = labelled(row, "response");
  if (!response || more.length > 0 || !COUNTERPARTS.some((column) => row.texts(column).length > 0))
    return ["response", ...COUNTERPARTS].flatMap((column) => texts(row, column));
  // The strictest metric that compares whole texts decides what is marked.
  const matchers = signatures.filter((signature) =>
    /^metric:(exact_match|classification|json_match)\b/.test(signature),
  );
  const all = (pattern: RegExp): boolean => matchers.length > 0 && matchers.every((one) => pattern.test(one));
  const rules = {
    trim: all(/\|trim:true|^metric:(classification|json_match)/),
    ignoreCase: all(/\|ignore_case:true/),
  };
  const shown = all(/^metric:json_match/) ? withSortedKeys : (side: Labelled) => side;
  return COUNTERPARTS.flatMap((column) =>
    labelled(row, column).map((before) => ({
      view: <WordDiff before={shown(before)} after={shown(response)} {...rules} />,
      columns: ["response", column],
    })),
  );
}

function withSortedKeys({ label, text }: Labelled): Labelled {
  const value = parseOrUndefined(text, parseExact);
  return {
    label,
    text: typeof value === "object" ? textOf(parseVerbatim(stringifyExact(sortedKeys(value))), 2) : text,
  };
}
