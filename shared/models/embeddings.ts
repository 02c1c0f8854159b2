/** Fetches embeddings, with concurrent texts batched into one request. */
import { Batcher } from "../util/batcher.ts";
import { RowFailure } from "../util/errors.ts";
import { guessTokens } from "./budget/prices.ts";
import type { ModelConnection } from "./connection.ts";
import { PROBE_TEXT, RejectionWatch } from "./rejections.ts";
import type { Answered, RetryingCaller } from "./retry-and-backoff.ts";

/** An embedding as it is cached. Base64 takes a quarter of the space of decimals. */
export interface Embedding {
  float32: string;
  modelVersion: string;
}

export type Embedder = (text: string) => Promise<Embedding>;

/** Below the limits of one request: 100 texts at the Gemini API, and 20,000 tokens at Vertex AI. */
const LIMITS = { maxItems: 100, bytes: { max: 40_000, of: (text: string) => Buffer.byteLength(text) } };

/** The part of a request that one text takes up. */
export function shareOfRequest(text: string): number {
  return Math.min(1, Math.max(1 / LIMITS.maxItems, LIMITS.bytes.of(text) / LIMITS.bytes.max));
}

export function createEmbedder(
  caller: RetryingCaller,
  connection: ModelConnection,
  probesEachRejection?: boolean,
): Embedder {
  const rejections = new RejectionWatch(connection.model.name, probesEachRejection);
  const call = (texts: string[], isUrgent?: boolean): Promise<Answered<(number[] | RowFailure)[]>> =>
    caller.call({
      connection,
      size: { input: guessTokens(texts.join("")), maxOutput: 0 },
      isUrgent,
      send: (client, signal) => client.embed(texts, signal),
    });

  async function embedAll(texts: string[]): Promise<(Embedding | RowFailure)[]> {
    try {
      const { value: vectors, version } = await rejections.watch(
        () => call(texts),
        () => call([PROBE_TEXT], true),
      );
      if (vectors.length !== texts.length) {
        throw new RowFailure(
          "server_error",
          `${vectors.length} embeddings came back for ${texts.length} texts`,
        );
      }
      return vectors.map((vector) => (vector instanceof RowFailure ? vector : encode(vector, version)));
    } catch (error) {
      if (!(error instanceof RowFailure)) throw error;
      if (texts.length === 1 || !["bad_request", "blocked", "input_too_long"].includes(error.code))
        return texts.map(() => error);
      // Halving finds the text that the server rejects, so that it fails alone.
      const half = texts.length >> 1;
      const halves = await Promise.allSettled([texts.slice(0, half), texts.slice(half)].map(embedAll));
      return halves.flatMap((result) => {
        if (result.status === "rejected") throw result.reason;
        return result.value;
      });
    }
  }

  const requests = new Batcher<string, Embedding | RowFailure>(embedAll, LIMITS);
  return async (text) => {
    const result = await requests.add(text);
    if (result instanceof RowFailure) throw result;
    return result;
  };
}

export function vectorOf({ float32 }: Embedding): Float32Array {
  return new Float32Array(Uint8Array.from(Buffer.from(float32, "base64")).buffer);
}

function encode(vector: number[], modelVersion: string): Embedding | RowFailure {
  if (!Array.isArray(vector) || vector.length === 0 || !vector.every(Number.isFinite)) {
    return new RowFailure("server_error", "the embedding is not a list of numbers");
  }
  // A zero vector has no cosine. If it were cached, its row would fail at every retry.
  if (vector.every((value) => value === 0))
    return new RowFailure("server_error", "the embedding is all zeros");
  return { float32: Buffer.from(Float32Array.from(vector).buffer).toString("base64"), modelVersion };
}
