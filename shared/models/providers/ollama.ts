/** Detects a prompt that Ollama cut to fit its context, which it does without an error. */
import type { OpenAI } from "openai";
import { leastTokens } from "../cut-input.ts";

type Body = OpenAI.ChatCompletionCreateParamsNonStreaming;

/** A cut prompt fills the context, or half of it and a few tokens more. Those sizes are multiples of one of these. */
const ROUND_SIZES = [256, 500];
const FEW_TOKENS = 8;

/** False for any other server's reply. May send one more request, which costs nothing on Ollama. */
export async function ollamaCut(
  prompt: string,
  body: Body,
  { system_fingerprint, usage }: OpenAI.ChatCompletion,
  send: (body: Body) => Promise<OpenAI.ChatCompletion>,
): Promise<boolean> {
  const tokens = usage?.prompt_tokens;
  if (system_fingerprint !== "fp_ollama" || !tokens) return false;
  if (tokens < leastTokens(prompt)) return true;
  const last = body.messages.at(-1);
  const isRound = ROUND_SIZES.some((size) => tokens >= size && tokens % size < FEW_TOKENS);
  if (!isRound || typeof last?.content !== "string") return false;
  // The count may be round by chance. In that case a longer prompt has more tokens.
  const messages = body.messages.with(-1, { ...last, content: `${last.content}\nThe end.` });
  const longer = await send({ ...body, messages, max_tokens: 1 });
  return longer.usage?.prompt_tokens === tokens;
}
