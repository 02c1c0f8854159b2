/** The interface through which metrics and inference call language models. */
import { z } from "zod";
import type { GenerationSettings } from "./generation.ts";

/** The most calls a minute to a model, or `auto` to find its quota by trying. */
export const rpmOption = z.union([z.number().positive(), z.literal("auto")]).optional();

/** A turn of a request, as providers and the user's model functions get it. Its JSON is part of the cache key. */
export type ChatMessage =
  | {
      role: "user" | "assistant";
      text: string;
      /** The arguments are JSON text, unless the tool takes plain text. Each call's result follows as a `tool` turn. */
      toolCalls?: { id: string; name: string; arguments: string }[];
    }
  | { role: "tool"; text: string; toolCallId: string; name: string; isError: boolean };

export interface ToolCall {
  name: string;
  arguments: unknown;
}

export interface ModelRequest {
  /** A Gemini model id, `openai:NAME`, `http:NAME` or `custom:NAME`. */
  model: string;
  system?: string;
  messages: ChatMessage[];
  /** A JSON Schema that asks for structured output. Servers may ignore it, so check the reply. */
  responseSchema?: Record<string, unknown>;
  generation?: GenerationSettings;
  tools?: { name: string; description?: string; parameters?: Record<string, unknown> }[];
  /** What the user's own function or server is called with, beside the messages. */
  row?: Record<string, unknown>;
}

/** A complete reply. A blocked or truncated one is a `RowFailure` instead. */
export interface ModelReply {
  text: string;
  toolCalls: ToolCall[];
  /** The steps of an agent; only the user's own model has them. */
  trajectory?: unknown[] | string;
  /** What such a model reports for the row's columns, such as the `context` that it retrieved. */
  columns?: Record<string, unknown>;
  modelVersion: string;
  /** Absent unless the server reported them. */
  inputTokens?: number;
  outputTokens?: number;
  /** Of the attempt that answered. A cached reply keeps this and its cost. */
  latencyMs: number;
  /** Absent unless the model has a price, and the server reported the tokens. */
  usd?: number;
}

export type Rpm = number | "auto";

export interface AskOptions<T> {
  /** Throws a `RowFailure` for an unusable reply, which is then requested again and never cached. */
  parse: (reply: ModelReply) => T;
  /**
   * The cache scope: a judge's sample is shared between runs, and a generated response belongs to one row of one
   * run.
   */
  cache: { sample: number } | { row: number; column: string };
  rpm?: Rpm;
}

/**
 * Model calls, with rate limiting, retries, the cache and the budget applied. Any number may be started at once.
 * They reject with a `RowFailure`, with a `Refusal` that stops the run, or with the abort signal's reason.
 */
export interface Models {
  ask<T>(request: ModelRequest, options: AskOptions<T>): Promise<T>;
  /** Texts that are requested at about the same time share one request. */
  embed(model: string, text: string, options?: { rpm?: Rpm }): Promise<Float32Array>;
}

/** A call that a row is expected to need, for `--dry-run` and for sizing batches. */
export interface PlannedCall {
  model: string;
  prompt: string;
  /** How many times on average; may be a fraction. */
  times: number;
  outputTokens: number;
  rpm?: Rpm;
  /** The prompt is a text to embed, which shares a request with others. */
  isEmbedding?: boolean;
}

export interface Usage {
  calls: number;
  cached: number;
  /** Of the models with a known price. */
  usd: number;
  /** The part of `usd` that is a worst case, for calls whose cost no server reported. */
  unconfirmed_usd?: number;
  /** Of the calls whose server reported them. */
  input_tokens?: number;
  output_tokens?: number;
  /** For each model name, the versions that answered. */
  model_versions?: Record<string, string[]>;
}
