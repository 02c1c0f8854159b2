/** The interface that a model provider implements, and helpers that providers share. */
import { Refusal, RowFailure } from "../../util/errors.ts";
import type { Tokens } from "../budget/prices.ts";
import type { ChatMessage, ModelReply, ModelRequest, ToolCall } from "../model.ts";

type CustomReply =
  | string
  | {
      response: string;
      trajectory?: unknown[];
      tool_calls?: ToolCall[];
      /** What the function retrieved, which judges are shown in place of the dataset's `context`. */
      context?: unknown;
      input_tokens?: number;
      output_tokens?: number;
    };

/** The user's own function in place of a model, such as a call to their agent. If it throws, the row fails. */
export type CustomModel = (
  row: Record<string, unknown>,
  context: { messages: ChatMessage[]; system: string | undefined; signal: AbortSignal },
) => CustomReply | Promise<CustomReply>;

/** Where providers find addresses, keys and functions. */
export interface Sources {
  env: Readonly<Record<string, string | undefined>>;
  custom: Readonly<Record<string, CustomModel>>;
}

/** The result of a call that the server answered. It is billed even if `value` is a failure. */
export interface Answer<T> {
  value: T | RowFailure;
  /** Left out if the server did not say. */
  tokens?: Tokens;
  version?: string;
}

export type Completion = Pick<ModelReply, "text" | "toolCalls" | "trajectory" | "columns">;

/** Each method sends one request, without retries, and throws an `HttpError` for any status but success. */
export interface Client {
  generate(request: ModelRequest, signal: AbortSignal): Promise<Answer<Completion>>;
  embed(texts: string[], signal: AbortSignal): Promise<Answer<number[][]>>;
}

export interface Model {
  /** As the spec writes it. */
  name: string;
  /** Left out for code that runs in this process. */
  server?: Server;
  /** Loads the SDK. */
  connect(): Promise<Client>;
}

export interface Server {
  /** Identifies the server in cache keys and rate limits. It holds no secret. */
  address: string;
  /** Kept out of every message. */
  key: string | undefined;
  /** What error messages tell the user to check, for rejected credentials and for an unreachable address. */
  advice: { credentials: string; address: string };
}

/** `id` is the name without its prefix, and `server` the word after an `@` in the prefix. */
export type Provider = (sources: Sources, model: { name: string; id: string; server?: string }) => Model;

export function atTokenLimit(): RowFailure {
  return new RowFailure("truncated", "the reply reached the token limit; raise max_output_tokens");
}

export function readAddress({ env }: Sources, variable: string): string | undefined {
  const value = env[variable];
  if (value === undefined) return undefined;
  const url = URL.parse(value);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new Refusal(
      "bad_settings",
      `${variable} must start with http:// or https://, and hold no user name, password or query.`,
    );
  }
  return url.href.replace(/\/+$/, "");
}

export function readKey({ env }: Sources, variable: string): string | undefined {
  const key = env[variable];
  if (key !== undefined && /[^ -~]/.test(key)) {
    throw new Refusal("bad_credentials", `${variable} holds a character that no key has. Copy it again.`);
  }
  return key;
}

/** A hint for a name such as `gpt-4o`, which goes to Google because it has no prefix. Empty for other names. */
export function prefixHint(name: string): string {
  if (/:|gemini/i.test(name)) return "";
  return `For a model of OpenAI or a compatible server, write openai:${name}. Without a prefix it is Google's: `;
}
