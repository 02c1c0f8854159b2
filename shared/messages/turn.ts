/** Divides a conversation around its last turn, and gives messages the form that a row's columns have. */
import { RowFailure } from "../util/errors.ts";
import type { Cells } from "../util/json.ts";
import { inputOf } from "./calls.ts";
import { callsIn, hasPart, type Message, textOf } from "./message.ts";

export interface Turn {
  system: Message[];
  /** What came before the prompt. */
  history: Message[];
  /** The user's last message. */
  prompt: Message | undefined;
  /** What came between the prompt and the response: tool calls, their results, and the assistant's remarks. */
  steps: Message[];
  /** The closing message, if it is the assistant's. */
  response: Message | undefined;
}

export function lastTurnOf(messages: readonly Message[]): Turn {
  const system = messages.filter(({ role }) => role === "system");
  const others = system.length > 0 ? messages.filter(({ role }) => role !== "system") : messages;
  const prompt = others.findLastIndex(({ role }) => role === "user");
  const response = others.at(-1)?.role === "assistant" ? others.at(-1) : undefined;
  return {
    system,
    history: others.slice(0, Math.max(prompt, 0)),
    prompt: others[prompt],
    steps: others.slice(prompt + 1, response && -1),
    response,
  };
}

export function instructionOf(system: readonly Message[]): string {
  return system
    .map(({ parts }) => textOf(parts))
    .filter(Boolean)
    .join("\n\n");
}

/** An answer as the `response` column holds it: text, or Vertex AI's shape of tool calls. */
export function answerOf(message: Message | undefined): string | Cells {
  if (!message) throw noAnswer("it ends before the assistant answers");
  const content = textOf(message.parts);
  if (hasPart(message, "tool_call")) return { content, tool_calls: callCells(message) };
  if (hasPart(message, "thinking") && content.trim() === "") throw noAnswer("it holds only thinking");
  if (!hasPart(message, "text")) throw new EmptyReply();
  return content;
}

const NO_ANSWER = "the reply has no answer";

export function noAnswer(reason: string): RowFailure {
  return new RowFailure("no_answer", `${NO_ANSWER}: ${reason}`);
}

/** A reply that ended and said nothing. Unlike one that is missing or stopped while thinking, it surely made no call. */
export class EmptyReply extends RowFailure {
  constructor() {
    super("no_answer", `${NO_ANSWER}: it is empty`);
  }
}

/** Messages as the `history` and `steps` columns hold them, for the user's own code. */
export function messageCells(messages: readonly Message[]): Cells[] {
  return messages.flatMap((message): Cells[] => {
    const { role, parts } = message;
    const results = parts.filter((part) => part.type === "tool_result");
    const content = textOf(parts);
    if (results.length > 0) return results.map((result) => ({ role, content: textOf(result.content) }));
    return [
      hasPart(message, "tool_call") ? { role, content, tool_calls: callCells(message) } : { role, content },
    ];
  });
}

/** Calls as the `predicted_trajectory` column holds them. */
export function trajectoryCells(messages: readonly Message[]): Cells[] {
  return callsIn(messages).map((call) => ({
    tool_name: call.name,
    tool_input: inputOf(call) ?? call.arguments,
  }));
}

function callCells(message: Message): Cells[] {
  return callsIn([message]).map(({ type: _, id: __, ...call }) => call);
}
