/** Gives messages one layout, whichever family they were read from. */
import { hasPart, type Message, type Part, type Role, THINKING } from "./message.ts";
import { result } from "./readers/reader.ts";
import { splitThinking } from "./thinking.ts";

/**
 * Each part goes to a message of the role that it belongs to, since some APIs give a tool's result to the user and
 * others to the assistant. Thinking is taken out of the assistant's text.
 */
export function normalize(messages: Message[]): Message[] {
  const normal: Message[] = [];
  let system: string | undefined;
  for (const whole of messages) {
    for (const message of splitByRole(withMarkedResults(whole))) {
      const last = normal.at(-1);
      if (message.role === "system") {
        // Some frameworks repeat the instructions with every request.
        const earlier = system;
        system = JSON.stringify(message.parts);
        if (system === earlier) continue;
      }
      if (message.role === "assistant") message.parts = withoutThinking(message.parts);
      if (last && continues(last, message)) for (const part of message.parts) last.parts.push(part);
      else normal.push(message);
    }
  }
  return normal;
}

const MARKED_RESULT = /<tool_response>(.*?)<\/tool_response>\s*/gsy;

/** Hermes' and Qwen's chat templates give results as the user's text, which must not pass for the prompt. */
function withMarkedResults(message: Message): Message {
  const [only, more] = message.parts;
  if (message.role !== "user" || more || only?.type !== "text") return message;
  const text = only.text.trim();
  if (!text.startsWith("<tool_response>") || text.replace(MARKED_RESULT, "") !== "") return message;
  const parts = [...text.matchAll(MARKED_RESULT)].map(([, body]) =>
    result(undefined, undefined, body!.trim()),
  );
  return { role: "tool", parts };
}

function splitByRole(message: Message): Message[] {
  const { role, parts } = message;
  if (parts.every((part) => roleFor(part, role) === role)) return [message];
  const split: Message[] = [];
  for (const part of parts) {
    // Empty text beside a result must not become a turn of its own.
    if (part.type === "text" && part.text === "") continue;
    const owner = roleFor(part, role);
    if (split.at(-1)?.role === owner) split.at(-1)!.parts.push(part);
    else split.push({ role: owner, parts: [part] });
  }
  return split;
}

function roleFor({ type }: Part, given: Role): Role {
  if (type === "tool_result") return "tool";
  return type === "tool_call" || type === "thinking" ? "assistant" : given;
}

/** The Responses API writes one reply's thinking, text and calls as separate items. */
function continues(last: Message, message: Message): boolean {
  if (last.role !== "assistant" || message.role !== "assistant") return false;
  const onlyCalls = hasPart(message, "tool_call") && !hasPart(message, "text");
  return onlyCalls || last.parts.every(({ type }) => type === "thinking");
}

function withoutThinking(parts: Part[]): Part[] {
  const first = parts.findIndex(({ type }) => type === "text");
  if (first < 0) return parts;
  // A streamed reply may cut its thinking into several parts.
  let end = first;
  let text = "";
  for (let part = parts[end]; part?.type === "text"; part = parts[++end]) text += part.text;
  const { thinking, answer } = splitThinking(text);
  if (thinking === undefined) return parts;
  return parts.toSpliced(first, end - first, THINKING, { type: "text", text: answer });
}
