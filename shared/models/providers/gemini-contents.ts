/** Writes a request's turns as Gemini's contents. */
import type { Content, Part } from "@google/genai";
import { isObject, parseOrUndefined } from "../../util/json.ts";
import type { ChatMessage } from "../model.ts";

/** Gemini 3 rejects a call in the current turn that it did not sign itself, unless the call has this signature. */
const UNSIGNED = "skip_thought_signature_validator";

export function geminiContents(messages: ChatMessage[]): Content[] {
  const prompt = messages.findLastIndex(({ role }) => role === "user");
  const contents: Content[] = [];
  messages.forEach((message, place) => {
    const parts = partsOf(message, place > prompt);
    // The results of parallel calls must come in one content.
    if (message.role === "tool" && messages[place - 1]?.role === "tool")
      contents.at(-1)!.parts!.push(...parts);
    else contents.push({ role: message.role === "assistant" ? "model" : "user", parts });
  });
  return contents;
}

function partsOf(message: ChatMessage, inCurrentTurn: boolean): Part[] {
  const { text } = message;
  if (message.role === "tool") {
    return [
      {
        functionResponse: {
          name: message.name,
          response: message.isError ? { error: text } : { output: text },
        },
      },
    ];
  }
  const calls = (message.toolCalls ?? []).map(({ name, arguments: input }, place): Part => {
    const args = parseOrUndefined(input);
    const functionCall = { name, args: isObject(args) ? args : { input } };
    return inCurrentTurn && place === 0 ? { functionCall, thoughtSignature: UNSIGNED } : { functionCall };
  });
  return text === "" && calls.length > 0 ? calls : [{ text }, ...calls];
}
