/** The interface that a model provider implements, and helpers that providers share. */
import { z } from "zod";
import { Refusal, RowFailure } from "../../util/errors.ts";
import type { ProcessState } from "../../util/process-state.ts";
import type { Price, Tokens } from "../budget/prices.ts";
import type { ChatMessage, ModelReply, ModelRequest, ToolCall } from "../model.ts";

type CustomReply =
  | string
  | {
      response: string;
      trajectory?: unknown[];
      tool_calls?: ToolCall[];
      /** What the function retrieved, which judges are shown in place of the dataset's `context`. */
      context?: unknown;
      retrieved_ids?: readonly (string | number)[];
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
  /** The price that this call was billed at, if it is below the model's usual one. */
  price?: Price;
  /** What the server says that the call cost, in US dollars. It counts in place of the tokens. */
  usd?: number;
  /** The server says that it billed the call as flex. */
  isFlex?: boolean;
  version?: string;
}

export type Completion = Pick<ModelReply, "text" | "toolCalls" | "trajectory" | "columns">;

/** Each method makes one billed call, without retries, and throws an `HttpError` if the server reports an error. */
export interface Client {
  generate(request: ModelRequest, signal: AbortSignal, flex?: boolean): Promise<Answer<Completion>>;
  embed(texts: string[], signal: AbortSignal): Promise<Answer<(number[] | RowFailure)[]>>;
}

export interface Model {
  /** Models with the same id share a rate limit. By default those with the same name and server do. */
  rateId?: string;
  /** As the spec writes it. */
  name: string;
  /** True of the user's own function or server, which gets whole rows and may change unnoticed. */
  isOwn?: true;
  /** Its replies may say what they cost, so budgets apply even if it has no price. */
  mayReportCost?: true;
  /** Left out for code that runs in this process. */
  server?: Server;
  /** Loads the SDK. */
  connect(state: ProcessState): Promise<Client>;
  /** Its client can ask for the flex service tier. */
  takesFlex?: boolean;
}

export interface Server {
  /** Identifies the server in cache keys and rate limits. It holds no secret. */
  address: string;
  /** Kept out of every message. */
  key: string | undefined;
  /** What error messages tell the user to do about rejected credentials, a wrong address and other errors. */
  advice: { credentials: string; address: string; forError?: (body: string) => string | undefined };
}

/** `id` is the name without its prefix, and `server` the word after an `@` in the prefix. */
export type Provider = (sources: Sources, model: { name: string; id: string; server?: string }) => Model;

export function atTokenLimit(): RowFailure {
  return new RowFailure("truncated", "the reply reached the token limit; raise max_output_tokens");
}

/** Some servers count thinking only in the total, so the output is at least the total less the input. */
export function tokensOf(reported: Partial<Tokens & { total: number }>): Tokens | undefined {
  const [input, output, total, cached] = [
    reported.input,
    reported.output,
    reported.total,
    reported.cached,
  ].map((count) => (typeof count === "number" && count > 0 ? count : 0)) as [number, number, number, number];
  // No call takes no tokens, so zeros mean that the server did not count.
  if (input + output + total === 0) return undefined;
  return { input, output: Math.max(output, total - input), cached: Math.min(cached, input) };
}

/** A count of tokens in the reply of the user's own code. */
export const tokenCount = z.int().nonnegative().nullish();

/** The tokens that the user's own code reported. Half a count is none, since it would price the other half at nothing. */
export function reportedTokens(input?: number | null, output?: number | null): Tokens | undefined {
  return input == null || output == null ? undefined : tokensOf({ input, output });
}

export function readAddress({ env }: Sources, variable: string): string | undefined {
  const value = env[variable];
  if (value === undefined) return undefined;
  const url = URL.parse(value);
  if (url?.searchParams.has("api-version")) {
    const deployment = /\/deployments\/([^/]+)/.exec(url.pathname)?.[1] ?? "your deployment's name";
    throw new Refusal(
      "bad_settings",
      `${variable} is an address of Azure's dated API. Set it to ${url.origin}/openai/v1, with ${deployment} as the model after "openai:".`,
    );
  }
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
