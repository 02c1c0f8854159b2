/** Translates messages into what a model is sent, and a provider's reply into its text and calls. */
import { pairResults } from "../messages/calls.ts";
import { callsIn, type Message, textOf, type ToolCall } from "../messages/message.ts";
import { readMessages } from "../messages/read.ts";
import { argumentsText, callText, resultText } from "../messages/transcript.ts";
import { lastTurnOf } from "../messages/turn.ts";
import { RowFailure } from "../util/errors.ts";
import { hasLongNumber, parseOrUndefined } from "../util/json.ts";
import type { ChatMessage, ModelReply } from "./model.ts";

/**
 * The turns of a request, without system messages and thinking. Servers reject a call that has no result, a result
 * that has no call, and a repeated id. So the first two are sent as text, and the last is replaced.
 */
export function chatMessagesOf(messages: readonly Message[]): ChatMessage[] {
  const results = pairResults(messages);
  const isSent = (call: ToolCall): boolean => call.name !== undefined && results.has(call);
  const answers = new Set(
    callsIn(messages)
      .filter(isSent)
      .map((call) => results.get(call)),
  );
  const ids = new Set<string>();
  const idOf = ({ id }: ToolCall): string => {
    // Mistral's servers take only nine letters and digits.
    for (let n = ids.size; id === undefined || ids.has(id); n++) id = `call${String(n).padStart(5, "0")}`;
    ids.add(id);
    return id;
  };

  const prompt = messages.findLast(({ role }) => role === "user");
  return messages.flatMap((message): ChatMessage[] => {
    if (message.role === "system") return [];
    const calls = callsIn([message]);
    const stray = message.parts.flatMap((part) => {
      if (part.type === "tool_call" && !isSent(part)) return callText(part);
      return part.type === "tool_result" && !answers.has(part) ? resultText(part, part.name) : [];
    });
    const text = [textOf(message.parts), ...stray].filter(Boolean).join("\n\n");
    const sent = calls.filter(isSent).map((call) => ({ id: idOf(call), name: call.name!, call }));
    if (sent.length === 0)
      return text.trim() === "" && message !== prompt
        ? []
        : [{ role: message.role === "assistant" ? "assistant" : "user", text }];
    return [
      {
        role: "assistant",
        text,
        toolCalls: sent.map(({ call, ...named }) => ({ ...named, arguments: argumentsText(call) })),
      },
      ...sent.map(({ id, name, call }): ChatMessage => {
        const { content, isError } = results.get(call)!;
        return { role: "tool", text: textOf(content), toolCallId: id, name, isError };
      }),
    ];
  });
}

/** The text and calls of the message that a provider returned, without its thinking. */
export function readReply(message: object): Pick<ModelReply, "text" | "toolCalls"> | RowFailure {
  try {
    const { response } = lastTurnOf(
      readMessages({ content: null, ...message, role: "assistant" }, "assistant"),
    );
    const answer = response ? [response] : [];
    return {
      text: textOf(response?.parts ?? []),
      toolCalls: callsIn(answer).map(({ name = "", arguments: given }) => ({
        name,
        arguments: parsed(given),
      })),
    };
  } catch (error) {
    if (error instanceof RowFailure) return error;
    throw error;
  }
}

/** Arguments stay text if they are malformed or parsing would round a long integer. The tool metrics read both forms. */
function parsed(given: unknown): unknown {
  if (typeof given !== "string") return given ?? {};
  return (hasLongNumber(given) ? undefined : parseOrUndefined(given || "{}")) ?? given;
}
