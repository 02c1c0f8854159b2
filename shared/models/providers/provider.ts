import { Refusal, RowFailure } from "../../util/errors.ts";
import type { Tokens } from "../budget/prices.ts";
import type { ChatMessage, ModelReply, ModelRequest, ToolCall } from "../model.ts";

type CustomReply = string | { response: string; trajectory?: unknown[]; tool_calls?: ToolCall[] };

/** The user's own function in place of a model, such as a call to their agent. Its throw fails the row. */
export type CustomModel = (
  row: Record<string, unknown>,
  context: { messages: ChatMessage[]; system: string | undefined; signal: AbortSignal },
) => CustomReply | Promise<CustomReply>;

/** Where providers find addresses, keys and functions. */
export interface ProviderSources {
  env: Readonly<Record<string, string | undefined>>;
  custom: Readonly<Record<string, CustomModel>>;
}

/** A call that was answered, and so is paid for, whether or not the answer is of use. */
export interface Answer<T> {
  value: T | RowFailure;
  /** Left out if the server did not say. */
  tokens?: Tokens;
  version?: string;
}

export type Completion = Pick<ModelReply, "text" | "toolCalls" | "trajectory">;

/** Makes one attempt a call, and throws an `HttpError` for any status but success. */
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
  /** Tells servers apart in the cache and the rate, and is safe to show. */
  address: string;
  /** Kept out of every message. */
  key: string | undefined;
  /** What to check when the server turns the caller away, and when it cannot be found. */
  advice: { credentials: string; address: string };
}

/** `id` is the name without its prefix, and `server` the word after an `@` in the prefix. */
export type Provider = (
  sources: ProviderSources,
  model: { name: string; id: string; server?: string },
) => Model;

export function atTokenLimit(): RowFailure {
  return new RowFailure("truncated", "the reply reached the token limit; raise max_output_tokens");
}

export function readAddress({ env }: ProviderSources, variable: string): string | undefined {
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

export function readKey({ env }: ProviderSources, variable: string): string | undefined {
  const key = env[variable];
  if (key !== undefined && /[^ -~]/.test(key)) {
    throw new Refusal("bad_credentials", `${variable} holds a character that no key has. Copy it again.`);
  }
  return key;
}

/** A name without a prefix goes to Google, which is seldom meant for one such as `gpt-4o`. Empty for others. */
export function prefixHint(name: string): string {
  if (/:|gemini/i.test(name)) return "";
  return `For a model of OpenAI or a compatible server, write openai:${name}. Without a prefix it is Google's: `;
}
