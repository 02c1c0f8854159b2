/** The provider for OpenAI and compatible servers. */
import type { OpenAI } from "openai";
import { Refusal, RowFailure } from "../../util/errors.ts";
import { remembered } from "../../util/process-state.ts";
import type { Tokens } from "../budget/prices.ts";
import { readReply } from "../chat-messages.ts";
import { inputWasCut, promptOf, seemsCut } from "../cut-input.ts";
import type { ModelRequest } from "../model.ts";
import { isInvalidRequest } from "./http-error.ts";
import { ollamaCut } from "./ollama.ts";
import { openaiMessage } from "./openai-messages.ts";
import {
  atTokenLimit,
  type Client,
  type Completion,
  type Provider,
  readAddress,
  readKey,
  tokensOf,
} from "./provider.ts";
import { networkAdvice, openTransport } from "./transport.ts";

const OPENAI_ADDRESS = "https://api.openai.com/v1";

/** The finish reasons of a complete reply. Some servers give none; any other reason fails the row. */
const FINISHED = /^(stop|stop_sequence|end_turn|eos|eos_token|tool_calls?|tool_use|function_call|)$/;
const AT_TOKEN_LIMIT = /length|max_tokens/;

/** Strict mode at Anthropic refuses these JSON Schema keywords. A judge's parser checks the bounds anyway. */
const BOUNDS = /^((exclusive)?(min|max)imum|(min|max)(Items|Length)|multipleOf)$/i;
const REJECTS_KEY = /unsupported|not supported|unrecognized|unknown|not permitted/i;

type Body = OpenAI.ChatCompletionCreateParamsNonStreaming;

/** Where servers that call themselves compatible differ. */
interface Dialect {
  /** The key for the token limit. It changes if the server rejects it. */
  tokenLimit: "max_completion_tokens" | "max_tokens";
  structuredOutput: boolean;
}

/** Dialects are process state, so that only the first calls to a model use a key that it rejects. */
const dialects = (): Map<string, Dialect> => new Map();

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
  const schemaVariable = `EVALWEIR_STRUCTURED_OUTPUT${suffix}`;
  const structuredOutput = sources.env[schemaVariable] !== "false";
  const { hostname, pathname } = new URL(address);
  const tokenLimit = /\.(openai|azure)\.com$/.test(hostname) ? "max_completion_tokens" : "max_tokens";
  const pathAdvice = pathname.endsWith("/v1") ? "" : " The address usually ends in /v1.";
  return {
    name,
    takesFlex: true,
    server: {
      address,
      key,
      advice: {
        credentials: `Check ${keyVariable}.`,
        address: networkAdvice(sources, address, addressVariable) + pathAdvice,
        forError(body) {
          if (body.includes("reasoning_effort to 'none'")) return "Set generation.thinking_level to none.";
          const isAboutSchema =
            structuredOutput && /response_format|json_schema|structured.output/i.test(body);
          return isAboutSchema
            ? `If the server takes no JSON Schema, set ${schemaVariable}=false.`
            : undefined;
        },
      },
    },
    async connect(state) {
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
        fetch: await openTransport(sources, address, state),
      });
      const dialect = remembered<string, Dialect>(
        state.get(dialects),
        `${address} ${id} ${structuredOutput}`,
        () => ({ tokenLimit, structuredOutput }),
      );
      return clientOf(sdk, id, dialect, (error) => {
        // The SDK wraps whatever the transport throws.
        throw error instanceof APIError && error.cause ? error.cause : error;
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
    async generate(request, signal, flex) {
      const send = (body: Body): Promise<OpenAI.ChatCompletion> =>
        sdk.chat.completions
          .create(flex ? { ...body, service_tier: "flex" } : body, { signal })
          .catch(rethrow);
      const { tokenLimit } = dialect;
      const body = bodyOf(model, request, dialect);
      const reply = await send(body).catch(async (error: unknown) => {
        if (body[tokenLimit] === undefined || !rejectsKey(error, tokenLimit)) throw error;
        const other = tokenLimit === "max_tokens" ? "max_completion_tokens" : "max_tokens";
        const answer = await send(bodyOf(model, request, { ...dialect, tokenLimit: other }));
        dialect.tokenLimit = other;
        return answer;
      });
      const choice = reply.choices?.[0];
      if (!choice?.message) throw new Error("the reply is not a chat completion");
      const [prompt, tokens] = [promptOf(request), usageOf(reply.usage)];
      const wasCut = seemsCut(prompt, tokens?.input) || (await ollamaCut(prompt, body, reply, send));
      return {
        value: wasCut ? inputWasCut(prompt, tokens!.input) : completionOf(choice),
        // Groq has a tier of that name at its usual price.
        isFlex: reply.service_tier === "flex" && !/(^|\.)groq\.com$/.test(new URL(sdk.baseURL).hostname),
        version: reply.model,
        tokens,
      };
    },

    async embed(input, signal) {
      // Not every server knows the SDK's default, base64.
      const reply = await sdk.embeddings
        .create({ model, input, encoding_format: "float" }, { signal })
        .catch(rethrow);
      const [text, tokens] = [input.join("\n"), usageOf(reply.usage)];
      const vectors = reply.data.toSorted((a, b) => a.index - b.index).map(({ embedding }) => embedding);
      return {
        value: seemsCut(text, tokens?.input) ? inputWasCut(text, tokens!.input) : vectors,
        version: reply.model,
        tokens,
      };
    },
  };
}

function rejectsKey(error: unknown, key: string): boolean {
  return isInvalidRequest(error) && error.body.includes(key) && REJECTS_KEY.test(error.body);
}

function usageOf(usage: Partial<OpenAI.CompletionUsage> | undefined): Tokens | undefined {
  return tokensOf({
    input: usage?.prompt_tokens,
    output: usage?.completion_tokens,
    total: usage?.total_tokens,
    cached: usage?.prompt_tokens_details?.cached_tokens,
  });
}

function bodyOf(
  model: string,
  { system, messages, responseSchema, tools, generation }: ModelRequest,
  dialect: Dialect,
): Body {
  const { max_output_tokens, stop_sequences, thinking_level, extra_body, ...sampling } = generation ?? {};
  return {
    ...sampling,
    model,
    messages: [
      ...(system ? [{ role: "system" as const, content: system }] : []),
      ...messages.map(openaiMessage),
    ],
    response_format:
      responseSchema && dialect.structuredOutput
        ? {
            type: "json_schema",
            json_schema: { name: "reply", strict: true, schema: withoutBounds(responseSchema) },
          }
        : undefined,
    tools: tools?.length ? tools.map((tool) => ({ type: "function", function: tool })) : undefined,
    [dialect.tokenLimit]: max_output_tokens,
    stop: stop_sequences,
    reasoning_effort: thinking_level,
    ...extra_body,
  };
}

function withoutBounds(schema: Record<string, unknown>): Record<string, unknown> {
  return JSON.parse(JSON.stringify(schema), (key, value: unknown) =>
    typeof value === "number" && BOUNDS.test(key) ? undefined : value,
  );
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
