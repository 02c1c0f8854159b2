import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import { pipeline } from "node:stream";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { listenOnLoopback } from "../support/loopback.ts";
import type { FakeAnswer, FakeRequest } from "./model-call.ts";
import { createQuota, type QuotaOptions } from "./quota.ts";
import { QUIRKS, tokensIn } from "./server-quirks.ts";

export type { FakeAnswer, FakeRequest };

export interface ModelServerOptions {
  /** A string is the reply's text. Requests for embeddings come here too, so that they can fail. */
  reply?: (request: FakeRequest) => string | FakeAnswer | Promise<string | FakeAnswer>;
  /** The real server whose quirks it has. */
  like?: keyof typeof QUIRKS;
  /** Default: 127.0.0.1. */
  host?: string;
  /** Default: a bag of words, so that texts with words in common are close. */
  embed?: (text: string) => number[];
  latencyMs?: number;
  /** Calls past it get 429 with the time to wait. */
  quota?: QuotaOptions;
  /** The only key that is accepted; left out, any is. */
  key?: string;
  now?: () => number;
}

export type ModelServer = Awaited<ReturnType<typeof startModelServer>>;

/** A loopback server that speaks the wire formats of Gemini, Vertex AI and OpenAI. */
export async function startModelServer(options: ModelServerOptions = {}) {
  const { reply = () => '{"explanation":"Fine.","score":4}', embed = bagOfWords, now = Date.now } = options;
  const admit = options.quota && createQuota(options.quota);
  const calls: FakeRequest[] = [];

  async function decide(request: FakeRequest): Promise<FakeAnswer> {
    const key = request.headers["x-goog-api-key"] ?? request.headers.authorization?.replace("Bearer ", "");
    if (options.key && key !== options.key) {
      return { status: request.api === "gemini" ? 400 : 401, text: `API key not valid: ${String(key)}` };
    }
    const waitMs = admit?.(request.at);
    if (waitMs)
      return { status: 429, text: "Too many requests.", retryAfterSeconds: Math.ceil(waitMs / 1000) };
    const given = await reply(request);
    const plain = typeof given === "string" ? { text: given } : given;
    const answer = options.like ? QUIRKS[options.like](request, plain) : plain;
    const latencyMs = answer.latencyMs ?? options.latencyMs;
    if (latencyMs) await sleep(latencyMs, undefined, { ref: false });
    return answer;
  }

  function send(request: FakeRequest, answer: FakeAnswer, response: ServerResponse) {
    if (answer.reset) return void response.destroy();
    request.status = answer.status ?? (answer.blocked && request.api === "openai" ? 400 : 200);
    if (answer.retryAfterSeconds !== undefined && request.api !== "gemini") {
      response.setHeader("retry-after", answer.retryAfterSeconds);
    }
    response.writeHead(request.status, { "content-type": "application/json" });
    if (answer.hang) return response.flushHeaders();
    if (answer.endless) return pipeline(endlessSpaces, response, () => {});
    response.end(JSON.stringify(answer.body ?? bodyOf(request, answer, embed)));
  }

  const server = createServer((incoming, response) => {
    const at = now();
    json(incoming)
      .then(async (body) => {
        const request = { ...readRequest(incoming.url!, body), body, headers: incoming.headers, at };
        calls.push(request);
        send(request, await decide(request), response);
      })
      .catch((error) => response.writeHead(500).end(String(error)));
  });
  const url = await listenOnLoopback(server, options.host);
  const key = options.key ?? "test-key";

  /** Answers without a socket, so that a call arrives at once however busy the machine is. */
  async function fetchDirectly(address: string, init: RequestInit): Promise<Response> {
    init.signal?.throwIfAborted();
    const body = JSON.parse(init.body as string);
    const request: FakeRequest = {
      ...readRequest(address.slice(url.length), body),
      body,
      headers: {},
      at: now(),
    };
    calls.push(request);
    const answer = await decide(request);
    if (answer.reset) throw new TypeError("terminated");
    if (answer.hang) await sleep(2 ** 30, undefined, { signal: init.signal ?? undefined, ref: false });
    request.status = answer.status ?? 200;
    return Response.json(answer.body ?? bodyOf(request, answer, embed), { status: request.status });
  }

  async function close() {
    server.close().closeAllConnections();
    await once(server, "close");
  }

  return {
    url,
    /** Every request in order of arrival, refused ones too. */
    calls,
    /** Points Gemini model ids and `openai:` models here. Add GOOGLE_GENAI_USE_VERTEXAI for Vertex's paths. */
    env: {
      GEMINI_API_KEY: key,
      GOOGLE_GEMINI_BASE_URL: url,
      GOOGLE_VERTEX_BASE_URL: url,
      OPENAI_API_KEY: key,
      OPENAI_BASE_URL: `${url}${options.like === "azure" ? "/openai" : ""}/v1`,
    },
    fetchDirectly,
    close,
    [Symbol.asyncDispose]: close,
  };
}

function* endlessSpaces() {
  for (const chunk = Buffer.alloc(65_536, " "); ;) yield chunk;
}

function kindOf(path: string): FakeRequest["kind"] {
  if (path.endsWith(":countTokens")) return "count";
  return /(generateContent|chat\/completions)$/.test(path) ? "generate" : "embed";
}

function readRequest(path: string, body: any): Omit<FakeRequest, "body" | "headers" | "at"> {
  const textOf = (content: any): string => content.parts.map((part: any) => part.text).join("");
  const google = /models\/([^/:]+):(\w+)$/.exec(path);
  const turns: FakeRequest["messages"] = google
    ? (body.contents ?? []).map((content: any) => ({ role: content.role, text: textOf(content) }))
    : (body.messages ?? []).map(({ role, content }: any) => ({ role, text: content }));
  const messages = turns.filter(({ role }) => role !== "system");
  const common = {
    path,
    messages,
    prompt: messages.map(({ text }) => text).join("\n"),
    kind: kindOf(path),
  };
  if (!google) {
    return {
      ...common,
      api: "openai",
      model: body.model,
      system: turns.find(({ role }) => role === "system")?.text,
      texts: [body.input ?? []].flat(),
      responseSchema: body.response_format?.json_schema?.schema,
    };
  }
  return {
    ...common,
    api: path.includes("/publishers/") ? "vertex" : "gemini",
    model: google[1]!,
    system: body.systemInstruction && textOf(body.systemInstruction),
    texts:
      body.instances?.map(({ content }: any) => content) ??
      (body.requests ?? (body.content ? [body] : [])).map(({ content }: any) => textOf(content)),
    responseSchema: body.generationConfig?.responseJsonSchema,
  };
}

function bodyOf(request: FakeRequest, answer: FakeAnswer, embed: (text: string) => number[]) {
  if (request.status !== 200) return errorBody(request, answer);
  if (request.kind === "count") return { totalTokens: tokensIn(request.prompt) };
  if (request.kind === "embed") return embeddingsBody(request, request.texts.map(embed));
  const { text = "", toolCalls = [], modelVersion = `${request.model}-001` } = answer;
  const { input, output } = answer.tokens ?? {
    input: tokensIn(request.prompt),
    output: tokensIn(text),
  };
  if (request.api === "openai") {
    const tool_calls = toolCalls.map((call, index) => ({
      id: `call_${index}`,
      type: "function",
      function: { name: call.name, arguments: JSON.stringify(call.arguments) },
    }));
    const message = { role: "assistant", content: text, ...(toolCalls.length > 0 && { tool_calls }) };
    const finish_reason = answer.truncated ? "length" : toolCalls.length > 0 ? "tool_calls" : "stop";
    return {
      model: modelVersion,
      service_tier: answer.flex ? "flex" : undefined,
      system_fingerprint: answer.fingerprint,
      choices: [{ index: 0, message, finish_reason }],
      usage: { prompt_tokens: input, completion_tokens: output },
    };
  }
  if (answer.blocked) {
    return {
      promptFeedback: { blockReason: "SAFETY" },
      usageMetadata: { promptTokenCount: input },
      modelVersion,
    };
  }
  const tier = request.api === "vertex" ? { trafficType: "ON_DEMAND_FLEX" } : { serviceTier: "flex" };
  const parts = [
    { text },
    ...toolCalls.map((call) => ({ functionCall: { name: call.name, args: call.arguments } })),
  ];
  return {
    candidates: [
      { content: { role: "model", parts }, finishReason: answer.truncated ? "MAX_TOKENS" : "STOP" },
    ],
    usageMetadata: { promptTokenCount: input, candidatesTokenCount: output, ...(answer.flex && tier) },
    modelVersion,
  };
}

function errorBody({ api, status }: FakeRequest, { text: message = "Failed.", ...answer }: FakeAnswer) {
  if (api === "openai") return { error: { message, code: answer.blocked ? "content_filter" : null } };
  const retryInfo = {
    "@type": "type.googleapis.com/google.rpc.RetryInfo",
    retryDelay: `${answer.retryAfterSeconds}s`,
  };
  return {
    error: { code: status, message, details: answer.retryAfterSeconds === undefined ? [] : [retryInfo] },
  };
}

function embeddingsBody({ api, path, model, texts }: FakeRequest, vectors: number[][]) {
  if (api === "openai") {
    const usage = { prompt_tokens: tokensIn(texts.join("")) };
    return { model, usage, data: vectors.map((embedding, index) => ({ index, embedding })) };
  }
  if (path.endsWith(":predict"))
    return { predictions: vectors.map((values) => ({ embeddings: { values } })) };
  if (path.endsWith(":embedContent")) return { embedding: { values: vectors[0] } };
  return { embeddings: vectors.map((values) => ({ values })) };
}

function bagOfWords(text: string): number[] {
  const vector = Array.from({ length: 64 }, () => 0);
  for (const word of text.toLowerCase().split(/\s+/))
    vector[createHash("sha1").update(word).digest()[0]! % 64]! += 1;
  return vector;
}
