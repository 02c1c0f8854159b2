/** The one form of a chat message, into which every API's and framework's shape is read. */
import { RowFailure } from "../util/errors.ts";

export type Role = "system" | "user" | "assistant" | "tool";

/** Thinking and calls are always the assistant's, and results always stand in a `tool` message. */
export interface Message {
  role: Role;
  parts: Part[];
}

export type Part = Text | Thinking | ToolCall | ToolResult | Media;

export interface Text {
  type: "text";
  text: string;
}

/** Its text is not kept, since nothing scores it, shows it or sends it on. */
export interface Thinking {
  type: "thinking";
}

/** A call as the model wrote it, so the name or the arguments may be unusable. `inputOf` reads the arguments. */
export interface ToolCall {
  type: "tool_call";
  /** Logs often leave it out or repeat it. `pairResults` matches calls and results. */
  id: string | undefined;
  name: string | undefined;
  arguments: unknown;
  /** Set where the tool takes any value, such as plain text, and was given no object. */
  freeform?: true;
}

export interface ToolResult {
  type: "tool_result";
  /** The id of its call. */
  id: string | undefined;
  name: string | undefined;
  content: (Text | Media)[];
  /** False also where the API cannot say. */
  isError: boolean;
}

/** An image, audio, video or a file. */
export interface Media {
  type: "media";
}

export const THINKING: Thinking = { type: "thinking" };
export const MEDIA: Media = { type: "media" };

export function textMessage(role: Role, text: string): Message {
  return { role, parts: [{ type: "text", text }] };
}

/** The text among the parts. Media fails the row: shown only the text, a model would see a different question. */
export function textOf(parts: readonly Part[]): string {
  let text = "";
  for (const part of parts) {
    if (part.type === "text") text += part.text;
    else if (part.type === "media") throw notText("a message");
  }
  return text;
}

export function callsIn(messages: readonly Message[]): ToolCall[] {
  const calls: ToolCall[] = [];
  for (const { parts } of messages) for (const part of parts) if (part.type === "tool_call") calls.push(part);
  return calls;
}

export function hasPart({ parts }: Message, type: Part["type"]): boolean {
  return parts.some((part) => part.type === type);
}

export function notText(what: string): RowFailure {
  return new RowFailure("not_text", `${what} holds an image, audio or a file; only text can be evaluated`);
}
