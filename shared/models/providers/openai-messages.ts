/** Writes a request's turns as OpenAI's messages. */
import type { OpenAI } from "openai";
import type { ChatMessage } from "../model.ts";

export function openaiMessage(message: ChatMessage): OpenAI.ChatCompletionMessageParam {
  const { text: content } = message;
  if (message.role === "tool") return { role: "tool", tool_call_id: message.toolCallId, content };
  if (!message.toolCalls) return { role: message.role, content };
  const tool_calls = message.toolCalls.map(({ id, ...call }) => ({
    id,
    type: "function" as const,
    function: call,
  }));
  return { role: "assistant", content: content || null, tool_calls };
}
