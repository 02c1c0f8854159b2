/** The provider for Gemini models, through the Gemini API or Vertex AI. */
import type {
  GenerateContentConfig,
  GenerateContentResponse,
  GoogleGenAI,
  ServiceTier,
  ThinkingLevel,
} from "@google/genai";
import { messageOf, Refusal, RowFailure } from "../../util/errors.ts";
import { readReply } from "../chat-messages.ts";
import { leastTokens } from "../cut-input.ts";
import type { ModelRequest } from "../model.ts";
import { geminiContents } from "./gemini-contents.ts";
import { HttpError } from "./http-error.ts";
import {
  atTokenLimit,
  type Client,
  type Completion,
  prefixHint,
  type Provider,
  readAddress,
  readKey,
  tokensOf,
} from "./provider.ts";
import { networkAdvice, openTransport } from "./transport.ts";

/** The name becomes part of a URL, so this rules out `..` and other path tricks. */
const MODEL_ID = /^\w[\w.@-]*(\/\w[\w.@-]*)*$/;
const BLOCKED = /SAFETY|RECITATION|LANGUAGE|BLOCKLIST|PROHIBITED|SPII|ARMOR|ESCALATION/;

export const gemini: Provider = (sources, { name }) => {
  if (!MODEL_ID.test(name)) throw new Refusal("unknown_model", `"${name}" is not a Gemini model id.`);
  const { env } = sources;
  const keyVariable = env.GOOGLE_API_KEY ? "GOOGLE_API_KEY" : "GEMINI_API_KEY";
  const flag = env.GOOGLE_GENAI_USE_ENTERPRISE ?? env.GOOGLE_GENAI_USE_VERTEXAI;
  const vertexai = flag ? /^(true|1)$/i.test(flag) : !env[keyVariable];
  const project = vertexai ? env.GOOGLE_CLOUD_PROJECT : undefined;
  const location = project && (env.GOOGLE_CLOUD_LOCATION ?? "global");
  // As in the SDK, a project means default credentials, even if a key is set.
  const apiKey = project ? undefined : readKey(sources, keyVariable);
  if (!project && !apiKey) {
    throw new Refusal(
      "bad_credentials",
      `${prefixHint(name)}${name} needs credentials. Set GEMINI_API_KEY, or GOOGLE_CLOUD_PROJECT for Vertex AI.`,
    );
  }
  const addressVariable = vertexai ? "GOOGLE_VERTEX_BASE_URL" : "GOOGLE_GEMINI_BASE_URL";
  const baseUrl = readAddress(sources, addressVariable);
  const host = baseUrl ?? `https://${vertexai ? "aiplatform" : "generativelanguage"}.googleapis.com`;
  const signIn = env.GOOGLE_APPLICATION_CREDENTIALS
    ? "Check the file that GOOGLE_APPLICATION_CREDENTIALS names"
    : "Run `gcloud auth application-default login`";
  // Cloud Run sets K_SERVICE. A function has a service account, and nobody signs in.
  const grant = env.K_SERVICE
    ? `Grant roles/aiplatform.user in ${project} to the service account of ${env.K_SERVICE}.`
    : `${signIn}, and check that the account has roles/aiplatform.user in GOOGLE_CLOUD_PROJECT.`;
  const credentials = project ? grant : `Check ${keyVariable}.`;
  return {
    name,
    takesFlex: true,
    server: {
      address: project ? `${host}/projects/${project}/locations/${location}` : host,
      key: apiKey,
      advice: { credentials, address: networkAdvice(sources, host, addressVariable) },
    },
    async connect(state) {
      const { GoogleGenAI } = await import("@google/genai");
      // The SDK's default for the Gemini API is v1, which does not serve preview models.
      const apiVersion = vertexai || env.GOOGLE_GENAI_API_VERSION ? undefined : "v1beta";
      const httpOptions = { baseUrl, fetch: await openTransport(sources, host, state) };
      const ai = quietly(
        () => new GoogleGenAI({ vertexai, project, location, apiKey, apiVersion, httpOptions }),
      );
      return clientOf(ai, name, (error) => {
        if (!project || !isSignInError(error)) throw error;
        throw new Refusal(
          "bad_credentials",
          `The default credentials for ${name} are missing, unreadable or were rejected. ${signIn}.`,
        );
      });
    },
  };
};

/** Silences the SDK, which logs whether it chose the project or the key. That would corrupt `--json` output. */
function quietly<T>(create: () => T): T {
  const { debug } = console;
  console.debug = () => {};
  try {
    return create();
  } finally {
    console.debug = debug;
  }
}

function clientOf(ai: GoogleGenAI, model: string, rethrow: (error: unknown) => never): Client {
  return {
    async generate(request, abortSignal, flex) {
      const contents = geminiContents(request.messages);
      const config = flex ? withFlex(configOf(request), ai.vertexai) : configOf(request);
      const response = await ai.models
        .generateContent({ model, contents, config: { ...config, abortSignal } })
        .catch(rethrow);
      const usage = response.usageMetadata ?? {};
      return {
        value: completionOf(response),
        version: response.modelVersion,
        isFlex: [
          usage.trafficType,
          usage.serviceTier,
          response.sdkHttpResponse?.headers?.["x-gemini-service-tier"],
        ].some((tier) => /flex$/i.test(tier ?? "")),
        tokens: tokensOf({
          input: (usage.promptTokenCount ?? 0) + (usage.toolUsePromptTokenCount ?? 0),
          output: (usage.candidatesTokenCount ?? 0) + (usage.thoughtsTokenCount ?? 0),
          total: usage.totalTokenCount,
          cached: usage.cachedContentTokenCount,
        }),
      };
    },

    async embed(texts, abortSignal) {
      // Bare strings would be taken as the parts of one input.
      const contents = texts.map((text) => ({ role: "user", parts: [{ text }] }));
      // Both APIs embed only the start of a long text, and do not say so. Only Vertex AI can be told not to.
      const failures = ai.vertexai
        ? []
        : await Promise.all(texts.map((text) => tooLong(ai, model, text, abortSignal)));
      const config = { abortSignal, autoTruncate: ai.vertexai ? false : undefined };
      const { embeddings = [] } = await ai.models.embedContent({ model, contents, config }).catch(rethrow);
      return { value: embeddings.map(({ values }, i) => failures[i] ?? values ?? []) };
    },
  };
}

/** A failure if the text has more tokens than the embedding model reads. Counting them is free. */
async function tooLong(
  ai: GoogleGenAI,
  model: string,
  text: string,
  abortSignal: AbortSignal,
): Promise<RowFailure | undefined> {
  const limit = model.includes("gemini-embedding-2") ? 8192 : 2048;
  // A token takes at least one byte.
  if (Buffer.byteLength(text) <= limit) return undefined;
  const count = async (): Promise<number> =>
    (await ai.models.countTokens({ model, contents: text, config: { abortSignal } })).totalTokens ?? Infinity;
  if (leastTokens(text) <= limit && (await count()) <= limit) return undefined;
  return new RowFailure(
    "input_too_long",
    `${model} reads only the first ${limit} tokens, and the text has more`,
  );
}

function configOf({ system, responseSchema, tools, generation = {} }: ModelRequest): GenerateContentConfig {
  const functionDeclarations = tools?.map(({ name, description, parameters }) => ({
    name,
    description,
    parametersJsonSchema: parameters,
  }));
  return {
    systemInstruction: system || undefined,
    responseMimeType: responseSchema && "application/json",
    responseJsonSchema: responseSchema,
    tools: functionDeclarations?.length ? [{ functionDeclarations }] : undefined,
    temperature: generation.temperature,
    topP: generation.top_p,
    topK: generation.top_k,
    maxOutputTokens: generation.max_output_tokens,
    stopSequences: generation.stop_sequences,
    seed: generation.seed,
    presencePenalty: generation.presence_penalty,
    frequencyPenalty: generation.frequency_penalty,
    thinkingConfig: generation.thinking_level && {
      thinkingLevel: generation.thinking_level.toUpperCase() as ThinkingLevel,
    },
    httpOptions: generation.extra_body && { extraBody: generation.extra_body },
    // Each continuation would be another billed call, outside the rate and the budget.
    automaticContinuation: false,
  };
}

/** Vertex AI takes the tier in a header. With this one alone, it uses any Provisioned Throughput first. */
function withFlex(config: GenerateContentConfig, isVertex: boolean): GenerateContentConfig {
  if (!isVertex) return { ...config, serviceTier: "flex" as ServiceTier };
  const headers = { "X-Vertex-AI-LLM-Shared-Request-Type": "flex" };
  return { ...config, httpOptions: { ...config.httpOptions, headers } };
}

function completionOf(response: GenerateContentResponse): Completion | RowFailure {
  const { candidates: [candidate] = [], promptFeedback, usageMetadata } = response;
  if (promptFeedback?.blockReason)
    return new RowFailure("blocked", `the prompt was blocked (${promptFeedback.blockReason})`);
  if (!candidate && !usageMetadata) throw new Error("the reply is not one of Gemini's");
  const reason: string = candidate?.finishReason ?? "no reason given";
  if (reason === "MAX_TOKENS" || reason === "CONTINUATION") return atTokenLimit();
  if (BLOCKED.test(reason)) return new RowFailure("blocked", `the reply was blocked (${reason})`);
  if (reason !== "STOP") return new RowFailure("unfinished", `the model gave up (${reason})`);
  return readReply(candidate?.content ?? {});
}

/**
 * True for an error from Google's auth library: a plain error if it finds no credentials, or the token server's
 * status if they are rejected. Its message may quote the credentials, so callers must not show it.
 */
function isSignInError(error: unknown): boolean {
  if (error instanceof HttpError) return false;
  return (
    [400, 401, 403].includes(Object(error).status) ||
    /credential|invalid_grant|invalid_rapt/i.test(messageOf(error))
  );
}
