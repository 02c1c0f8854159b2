/** Reads a value in any family's shape into messages. It is understood whole, or the row fails. */
import { type Cells, isObject } from "../util/json.ts";
import type { Message, Part, Role } from "./message.ts";
import { normalize } from "./normalize.ts";
import { anthropic } from "./readers/anthropic.ts";
import { bedrock } from "./readers/bedrock.ts";
import { chat, roleOf } from "./readers/chat.ts";
import { gemini } from "./readers/gemini.ts";
import { langchain } from "./readers/langchain.ts";
import { openaiResponses } from "./readers/openai-responses.ts";
import { openai } from "./readers/openai.ts";
import { opentelemetry } from "./readers/opentelemetry.ts";
import { pydanticAi } from "./readers/pydantic-ai.ts";
import { hasOnly, listOf, type Read, type Reader, unknownShape } from "./readers/reader.ts";
import { unmarked } from "./readers/unmarked.ts";
import { vercel } from "./readers/vercel.ts";

/** The first reader that knows a value reads it. To add a family, write its reader and list it before `chat`. */
const FAMILIES: Reader[] = [
  anthropic,
  langchain,
  vercel,
  pydanticAi,
  opentelemetry,
  chat,
  openai,
  openaiResponses,
  bedrock,
  gemini,
];

const MESSAGE_READERS = FAMILIES.flatMap((reader) => reader.messages ?? []);
const PART_READERS = FAMILIES.flatMap((reader) => reader.parts ?? []);

/** No API nests its messages and parts nearly this deep. */
const MAX_DEPTH = 16;

/**
 * Reads a log, a request, a reply, one message, or bare parts and calls. `role` is for text that names no speaker.
 * Throws a `RowFailure`: `unknown_shape`, or `logged_error` for a reply that reports one.
 */
export function readMessages(value: unknown, role: Role): Message[] {
  return normalize(new Reading().messages(value, role));
}

/** Whether a value that could be any data is a reply, a message, or a list with one of them. */
export function holdsMessages(value: unknown): boolean {
  const reading = new Reading();
  return listOf(value).some((item) => isObject(item) && reading.knownMessages(item, "user") !== undefined);
}

/** Whether a value that could be any data is a part, or a list with one. A bare `text` or `type` proves too little. */
export function holdsParts(value: unknown): boolean {
  const reading = new Reading();
  const isTelling = (item: Cells): boolean =>
    (item.type != null && item.text != null) || !hasOnly(item, /^(?:text|type|name)$/);
  return listOf(value).some(
    (item) => isObject(item) && isTelling(item) && reading.knownParts(item) !== undefined,
  );
}

class Reading implements Read {
  #depth = 0;

  messages(value: unknown, role: Role): Message[] {
    this.#enter(value);
    const messages: Message[] = [];
    // Parts that stand in a list with no message around them are one message.
    let loose: Message | undefined;
    for (const item of listOf(value)) {
      // Alone, an empty object is Vertex AI's empty trajectory. In a list it is a message whose content was lost.
      if (item !== value && isObject(item) && hasOnly(item, /^$/))
        throw unknownShape("a message or part", item);
      const found = this.#messagesOf(item, role);
      if (found) {
        for (const message of found) messages.push(message);
        loose = undefined;
      } else {
        if (!loose) messages.push((loose = { role, parts: [] }));
        for (const part of this.#partsOf(item, "a message or part")) loose.parts.push(part);
      }
    }
    this.#depth--;
    return messages;
  }

  parts(value: unknown): Part[] {
    if (typeof value === "string") return [{ type: "text", text: value }];
    this.#enter(value);
    const parts = listOf(value).flatMap((item) => this.#partsOf(item, "a part"));
    this.#depth--;
    return parts;
  }

  knownMessages(value: Cells, role: Role): Message[] | undefined {
    for (const reader of MESSAGE_READERS) {
      const messages = reader(value, this, role);
      if (messages) return messages;
    }
    return undefined;
  }

  knownParts(value: Cells): Part[] | undefined {
    for (const reader of PART_READERS) {
      const parts = reader(value, this);
      if (parts) return parts;
    }
    return undefined;
  }

  #messagesOf(item: unknown, role: Role): Message[] | undefined {
    if (typeof item === "string") return [{ role, parts: this.parts(item) }];
    if (isObject(item)) return this.knownMessages(item, role) ?? unmarked.messages!(item, this, role);
    // LangChain takes a pair of a role and its content.
    const named = Array.isArray(item) && item.length === 2 ? roleOf(item[0]) : undefined;
    return named && [{ role: named, parts: this.parts((item as unknown[])[1]) }];
  }

  #partsOf(item: unknown, what: string): Part[] {
    if (typeof item === "string" || typeof item === "number" || typeof item === "bigint")
      return this.parts(String(item));
    const parts = isObject(item) ? (this.knownParts(item) ?? unmarked.parts!(item, this)) : undefined;
    if (!parts) throw unknownShape(what, item);
    return parts;
  }

  #enter(value: unknown): void {
    if (++this.#depth > MAX_DEPTH) throw unknownShape("such a deeply nested value", value);
  }
}
