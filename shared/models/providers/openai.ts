/** The provider for OpenAI and compatible servers. */
import type { OpenAI } from "openai";
import { Refusal, RowFailure } from "../../util/errors.ts";
import { readReply } from "../chat-messages.ts";
import type { ModelRequest } from "../model.ts";
import { HttpError } from "./http-error.ts";
import { openaiMessage } from "./openai-messages.ts";
import {
  atTokenLimit,
  type Client,
  type Completion,
  type Provider,
  readAddress,
  readKey,
} from "./provider.ts";

const OPENAI_ADDRESS = "https://api.openai.com/v1";

/** The finish reasons of a complete reply. Some servers give none; any other reason fails the row. */
const FINISHED = /^(stop|stop_sequence|end_turn|eos|eos_token|tool_calls?|tool_use|function_call|)$/;
const AT_TOKEN_LIMIT = /length|max_tokens/;

/** Where servers that call themselves compatible differ. */
interface Dialect {
  tokenLimit: "max_completion_tokens" | "max_tokens";
  structuredOutput: boolean;
}

/** `openai:NAME` reads the SDK's variables, and `openai@lab:NAME` the same with `_LAB` appended. */
export const openai: Provider = (sources, { name, id, server }) => {
  const suffix = server ? `_${server.toUpperCase().replaceAll("-", "_")}` : "";
  const [addressVariable, keyVariable] = [`OPENAI_BASE_URL${suffix}`, `OPENAI_API_KEY${suffix}`];
  const key = readKey(sources, keyVariable);
  const address = readAddress(sources, addressVariable) ?? (key && !server ? OPENAI_ADDRESS : undefined);
  if (!address) {
    throw new Refusal(
      "bad_credentials",
      `${name} needs a server. Set ${addressVariable} to its address, ${server ? "and, if it asks for a key," : "or, for OpenAI itself,"} ${keyVariable}.`,
    );
  }
  const dialect: Dialect = {
    tokenLimit: /\.(openai|azure)\.com$/.test(new URL(address).hostname)
      ? "max_completion_tokens"
      : "max_tokens",
    structuredOutput: sources.env[`EVALWEIR_STRUCTURED_OUTPUT${suffix}`] !== "false",
  };
  return {
    name,
    server: {
      address,
      key,
      advice: { credentials: `Check ${keyVariable}.`, address: `Check ${addressVariable}.` },
    },
    async connect() {
      const { OpenAI, APIError } = await import("openai");
      const sdk = new OpenAI({
        baseURL: address,
        // The SDK insists on a key even where the server wants none.
        apiKey: key ?? "none",
        defaultHeaders: {
          ...(server && withoutCustomHeaders()),
          Authorization: key ? `Bearer ${key}` : null,
        },
        ...(server && { organization: null, project: null }),
        maxRetries: 0,
      });
      return clientOf(sdk, id, dialect, (error) => {
        if (!(error instanceof APIError) || !error.status) throw error;
        const body = error.error ? JSON.stringify({ error: error.error }) : error.message;
        throw new HttpError(error.status, error.headers, body);
      });
    },
  };
};

/** Unsets `OPENAI_CUSTOM_HEADERS`, which the SDK would send to any server. They may be secrets for the default one. */
function withoutCustomHeaders(): Record<string, null> {
  const lines = (process.env.OPENAI_CUSTOM_HEADERS ?? "").split("\n").filter((line) => line.includes(":"));
  return Object.fromEntries(lines.map((line) => [line.slice(0, line.indexOf(":")).trim(), null]));
}

function clientOf(sdk: OpenAI, model: string, dialect: Dialect, rethrow: (error: unknown) => never): Client {
  return {
    async generate(request, signal) {
      const reply = await sdk.chat.completions
        .create(bodyOf(model, request, dialect), { signal })
        .catch(rethrow);
      const choice = reply.choices?.[0];
      if (!choice?.message) throw new Error("the reply is not a chat completion");
      return {
        value: completionOf(choice),
        version: reply.model,
        tokens: reply.usage
          ? {
              input: reply.usage.prompt_tokens ?? 0,
              output: reply.usage.completion_tokens ?? 0,
              cached: reply.usage.prompt_tokens_details?.cached_tokens ?? 0,
            }
          : undefined,
      };
    },

    async embed(input, signal) {
      // Not every server knows the SDK's default, base64.
      const reply = await sdk.embeddings
        .create({ model, input, encoding_format: "float" }, { signal })
        .catch(rethrow);
      return {
        value: reply.data.toSorted((a, b) => a.index - b.index).map(({ embedding }) => embedding),
        version: reply.model,
        tokens: reply.usage ? { input: reply.usage.prompt_tokens ?? 0, output: 0 } : undefined,
      };
    },
  };
}

function bodyOf(
  model: string,
  { system, messages, responseSchema, tools, generation }: ModelRequest,
  dialect: Dialect,
): OpenAI.ChatCompletionCreateParamsNonStreaming {
  const { max_output_tokens, stop_sequences, thinking_level, ...sampling } = generation ?? {};
  return {
    ...sampling,
    model,
    messages: [
      ...(system ? [{ role: "system" as const, content: system }] : []),
      ...messages.map(openaiMessage),
    ],
    response_format:
      responseSchema && dialect.structuredOutput
        ? { type: "json_schema", json_schema: { name: "reply", schema: responseSchema } }
        : undefined,
    tools: tools?.length ? tools.map((tool) => ({ type: "function", function: tool })) : undefined,
    [dialect.tokenLimit]: max_output_tokens,
    stop: stop_sequences,
    reasoning_effort: thinking_level,
  };
}

function completionOf({ message, finish_reason }: OpenAI.ChatCompletion.Choice): Completion | RowFailure {
  const reason = (finish_reason ?? "").toLowerCase();
  if (AT_TOKEN_LIMIT.test(reason)) return atTokenLimit();
  if (reason === "content_filter" || message.refusal) {
    return new RowFailure("blocked", message.refusal || "the reply was blocked (content_filter)");
  }
  if (!FINISHED.test(reason)) return new RowFailure("unfinished", `the model gave up (${reason})`);
  return readReply(message);
}
