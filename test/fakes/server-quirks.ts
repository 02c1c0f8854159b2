/**
 * Where real model servers differ from the plain wire formats. Each rule and message follows that server's docs or
 * its published errors; those of llama.cpp are also checked in test/reference/model-servers/.
 */
import type { FakeAnswer, FakeRequest } from "./model-call.ts";

/** The context length of the servers that people run themselves. */
export const CONTEXT_TOKENS = 4096;

export const tokensIn = (text: string) => Math.ceil(text.length / 4);

/** Given the answer that a plain server would send, returns this server's. */
type Quirks = (request: FakeRequest, answer: FakeAnswer) => FakeAnswer;

const error = (status: number, message: string, more: object = {}): FakeAnswer => ({
  status,
  body: { error: { message, ...more } },
});

const openai: Quirks = ({ body }, answer) => {
  if ("max_tokens" in body) {
    const message =
      "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
    return error(400, message, { param: "max_tokens", code: "unsupported_parameter" });
  }
  if (body.tools && body.reasoning_effort !== "none") {
    const message = `Function tools with reasoning_effort are not supported for ${body.model} in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.`;
    return error(400, message, { param: "reasoning_effort" });
  }
  const isHint = body.response_format && !body.response_format.json_schema.strict;
  return isHint ? { text: "The schema was only a hint." } : answer;
};

export const QUIRKS = {
  gemini: ({ path, model }, answer) =>
    path.startsWith("/v1/") && model.includes("preview")
      ? error(404, `models/${model} is not found for API version v1`, { code: 404 })
      : answer,

  openai,

  azure: (request, answer) =>
    request.path.startsWith("/openai/v1/")
      ? openai(request, answer)
      : error(404, "Resource not found", { code: "404" }),

  anthropic: ({ body: { response_format: format } }, answer) => {
    if (format && format.json_schema.strict !== true)
      return error(400, "response_format.json_schema.strict: Input should be True");
    if (/"(minimum|maximum)":-?\d/.test(JSON.stringify(format ?? {})))
      return error(400, "For 'number' type, properties maximum, minimum are not supported");
    return answer;
  },

  openrouter: ({ prompt }, answer) => {
    const { status, text: raw, blocked } = answer;
    if (blocked) {
      const metadata = { reasons: ["violence"], flagged_input: prompt.slice(0, 100) };
      return error(403, "The model requires moderation, and your input was flagged", { code: 403, metadata });
    }
    // An error that comes from the model's provider, after the status has been sent.
    if (status && status !== 401 && status !== 402)
      return error(200, "Provider returned error", { code: status, metadata: { raw } });
    return answer;
  },

  vllm: ({ prompt, body: { max_tokens = 0 } }, answer) => {
    const input = tokensIn(prompt);
    if (input + max_tokens <= CONTEXT_TOKENS) return answer;
    const cause =
      input < CONTEXT_TOKENS ? `'max_tokens' or 'max_completion_tokens' is too large: ${max_tokens}. ` : "";
    const message = `${cause}This model's maximum context length is ${CONTEXT_TOKENS} tokens and your request has ${input} input tokens.`;
    return error(400, message, { type: "BadRequestError", code: 400 });
  },

  ollama: ({ prompt }, answer) => ({
    ...answer,
    fingerprint: "fp_ollama",
    tokens: { input: Math.min(tokensIn(prompt), CONTEXT_TOKENS), output: 1 },
  }),

  "llama.cpp": ({ prompt }, answer) => {
    if (tokensIn(prompt) < CONTEXT_TOKENS) return answer;
    const message = `request (${tokensIn(prompt)} tokens) exceeds the available context size (${CONTEXT_TOKENS} tokens), try increasing it`;
    return error(400, message, { type: "exceed_context_size_error", code: 400 });
  },
} satisfies Record<string, Quirks>;
