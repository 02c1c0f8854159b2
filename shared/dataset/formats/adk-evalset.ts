/** Converts an evalset of Google's ADK to JSONL, with a row for each turn of each case. */
import { isUtf8 } from "node:buffer";
import { listOf } from "../../messages/readers/reader.ts";
import { type Cells, isObject, parseOrUndefined, parseVerbatim } from "../../util/json.ts";
import { MEGABYTE } from "../../util/limits.ts";
import { LINE_FEED } from "../jsonl/lines.ts";
import { convert as convertJson } from "./json.ts";
import { type Input, unreadable } from "./source.ts";

/** A case is parsed whole, and each of its rows repeats the turns before it. */
const MAX_CASE_BYTES = 4 * MEGABYTE;
const MAX_TURNS = 200;

export async function* convert(input: Input): AsyncGenerator<Uint8Array> {
  const rows = input.rows ?? /"(eval_cases|evalCases)"/.exec(input.head)![1];
  let open = Buffer.alloc(0);
  for await (const chunk of convertJson({ ...input, rows })) {
    open = Buffer.concat([open, chunk]);
    for (let end = open.indexOf(LINE_FEED); end >= 0; end = open.indexOf(LINE_FEED)) {
      yield* linesOf(open.subarray(0, end + 1), input);
      open = open.subarray(end + 1);
    }
    if (open.length > MAX_CASE_BYTES) throw unreadable(input.source, "a case is over 4 MB; split it");
  }
}

/** A line that is no case with turns is passed on as it is, so that it fails as a row and is counted. */
function* linesOf(line: Buffer, { source }: Input): Generator<Uint8Array> {
  if (line.length === 1) return;
  const evalCase = isUtf8(line) ? parseOrUndefined(line.toString(), parseVerbatim) : undefined;
  if (!isObject(evalCase) || !hasTurns(evalCase.conversation)) return yield line;
  if (evalCase.conversation.length > MAX_TURNS)
    throw unreadable(source, `a case has over ${MAX_TURNS} turns; split it`);

  const evalId = evalCase.eval_id ?? evalCase.evalId;
  const history: unknown[] = [];
  for (const [place, turn] of evalCase.conversation.entries()) {
    const prompt = withRole(turn.user_content ?? turn.userContent, "user");
    const reference = withRole(turn.final_response ?? turn.finalResponse, "model");
    const row = {
      id: typeof evalId === "string" ? `${evalId}/${place + 1}` : undefined,
      eval_id: evalId,
      turn: place + 1,
      session_input: evalCase.session_input ?? evalCase.sessionInput ?? undefined,
      history: history.length > 0 ? history : undefined,
      prompt: textOf(prompt) ?? prompt,
      reference: textOf(reference) ?? reference,
      reference_trajectory: expectedCalls(turn.intermediate_data ?? turn.intermediateData),
      rubrics: rubricsOf(evalCase, turn),
    };
    yield Buffer.from(`${JSON.stringify(row)}\n`);
    history.push(...[prompt, reference].filter(Boolean));
  }
}

function hasTurns(conversation: unknown): conversation is Cells[] {
  return Array.isArray(conversation) && conversation.length > 0 && conversation.every(isObject);
}

/** ADK saves each part with all of its unset fields. Content with nothing set is absent. */
function withRole(content: unknown, role: string): unknown {
  if (!isObject(content) || !Array.isArray(content.parts)) return content ?? undefined;
  const parts = content.parts.flatMap((part: unknown) => {
    if (!isObject(part)) return [part];
    const fields = Object.entries(part).filter(([, value]) => value !== null);
    return fields.length > 0 ? [Object.fromEntries(fields)] : [];
  });
  return parts.length > 0 ? { role, parts } : undefined;
}

/** Undefined unless the content is only text. Any other is left to the readers of messages. */
function textOf(content: unknown): string | undefined {
  const parts = isObject(content) ? listOf(content.parts) : [];
  const isText = (part: unknown): part is { text: string } =>
    isObject(part) && typeof part.text === "string" && Object.keys(part).length === 1;
  return parts.length > 0 && parts.every(isText) ? parts.map(({ text }) => text).join("\n") : undefined;
}

/** As in ADK, a turn without intermediate data expects no call. */
function expectedCalls(data: unknown): unknown {
  if (!isObject(data)) return data ?? [];
  const uses = data.tool_uses ?? data.toolUses;
  if (!Array.isArray(uses)) return Object.keys(data).length > 0 ? data : [];
  return uses.map((use: unknown) =>
    isObject(use) ? { tool_name: use.name, tool_input: use.args ?? {} } : use,
  );
}

function rubricsOf(...holders: Cells[]): unknown[] | undefined {
  const rubrics = holders
    .flatMap(({ rubrics }) => listOf(rubrics))
    .map((rubric) => {
      const content = isObject(rubric) ? (rubric.rubric_content ?? rubric.rubricContent) : undefined;
      return (isObject(content) ? (content.text_property ?? content.textProperty) : undefined) ?? rubric;
    });
  return rubrics.length > 0 ? rubrics : undefined;
}
