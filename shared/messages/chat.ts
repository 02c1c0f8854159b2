/** Derives a row's prompt, history, response and system instruction from a logged conversation. */
import { isObject } from "../util/json.ts";
import { answerOf, noAnswer, unwrapReply } from "./reply.ts";
import { listOf, mediaFailureIn, readTurn, type Turn } from "./turns.ts";

/** Reads a column of the row, and parses it if it is a list or an object written as text. */
type Read = (column: string) => unknown;

/** The columns that a conversation gives. */
export const CHAT_COLUMNS = new Set(["prompt", "history", "response", "system_instruction"]);

/** The last user turn is the prompt, what came before is the history, and a closing model turn is the response. */
export function chatColumn(column: string, read: Read): unknown {
  const all = conversation(read);
  if (!all) return undefined;
  if (column === "system_instruction") {
    const instructions = all.filter((turn) => turn.role === "system" && turn.content);
    return instructions.map((turn) => turn.content).join("\n\n") || undefined;
  }
  const turns = all.filter((turn) => turn.role !== "system");
  const prompt = turns.findLastIndex((turn) => turn.role === "user");
  if (column === "prompt") return mediaFailureIn(turns.slice(prompt, prompt + 1)) ?? turns[prompt]?.content;
  const history = turns.slice(0, Math.max(prompt, 0));
  if (column === "history") return mediaFailureIn(history) ?? history;
  const last = turns.at(-1);
  return last?.role === "assistant" ? answerOf(last) : undefined;
}

/** The answer in a `response` cell, or a `RowFailure`. Batch jobs leave a failed call's cell empty, beside an error. */
export function loggedResponse(cell: unknown, read: Read): unknown {
  const isCall = requestTurns(read("request")) !== undefined;
  const reply = isCall ? read("response") : cell;
  const isBatchRow = isCall || (read("custom_id") ?? read("key")) !== undefined;
  if (isBatchRow && isEmpty(reply)) {
    const status = read("status");
    // In Vertex's batch output a non-empty `status` is an error. In other files it may be an unrelated column.
    const error = read("error") || (isCall || isObject(status) ? status : undefined);
    if (!isEmpty(error)) return noAnswer(error);
  }
  if (isBatchRow && isObject(reply) && isObject(reply.error)) return noAnswer(reply.error);
  const answer = unwrapReply(reply);
  return answer === reply ? cell : answer;
}

function isEmpty(value: unknown): boolean {
  return (
    value == null || value === "" || (isObject(value) && Object.values(value).every((item) => item == null))
  );
}

function conversation(read: Read): Turn[] | undefined {
  return (
    requestTurns({
      messages: read("messages"),
      contents: read("contents"),
      systemInstruction: read("systemInstruction") ?? read("system_instruction"),
    }) ??
    requestTurns(read("request")) ??
    requestTurns(read("body"))
  );
}

function requestTurns(request: unknown): Turn[] | undefined {
  if (!isObject(request)) return undefined;
  if (isObject(request.body)) return requestTurns(request.body);
  const messages =
    request.messages ?? request.contents ?? (request.model == null ? undefined : request.input);
  const isBarePrompt = typeof messages === "string" && request.model != null;
  if (!Array.isArray(messages) && !isObject(messages) && !isBarePrompt) return undefined;
  const system = request.systemInstruction ?? request.system_instruction ?? request.instructions;
  return [
    ...listOf(system).map((instruction) => ({ ...readTurn(instruction), role: "system" })),
    ...listOf(messages)
      .filter((item) => !isObject(item) || item.type !== "reasoning")
      .map(readTurn),
  ];
}
