/** What the test model server received, and what it is to answer. */
import type { IncomingHttpHeaders } from "node:http";

export interface FakeRequest {
  api: "gemini" | "vertex" | "openai";
  kind: "generate" | "embed" | "count";
  model: string;
  system?: string;
  messages: { role: string; text: string }[];
  /** The text of all messages. */
  prompt: string;
  /** What is to be embedded. */
  texts: string[];
  responseSchema?: any;
  body: any;
  headers: IncomingHttpHeaders;
  path: string;
  at: number;
  /** Set once the call is answered. */
  status?: number;
}

export interface FakeAnswer {
  text?: string;
  toolCalls?: { name: string; arguments: unknown }[];
  /** No candidate from Gemini; HTTP 400 from OpenAI's content filter. */
  blocked?: boolean;
  /** Ends with the token limit as its reason. */
  truncated?: boolean;
  /** Sends the headers and then nothing. */
  hang?: boolean;
  /** Sends a body that never ends. */
  endless?: boolean;
  /** Drops the connection. */
  reset?: boolean;
  /** An HTTP error, with `text` as its message. */
  status?: number;
  retryAfterSeconds?: number;
  /** Sent in place of the usual body. */
  body?: unknown;
  latencyMs?: number;
  tokens?: { input: number; output: number };
  modelVersion?: string;
  fingerprint?: string;
  /** Says that the flex tier served it. */
  flex?: boolean;
}
