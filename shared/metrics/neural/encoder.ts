/** Runs texts through an ONNX encoder, in batches of similar length, and caches the vectors. */
import { hash } from "node:crypto";
import pLimit from "p-limit";
import { Batcher } from "../../util/batcher.ts";
import type { Manifest } from "./manifest.ts";
import type { OnnxRuntime, Session, Tokenizer } from "./onnx-runtime.ts";

export interface Encoded {
  vector: Float32Array;
  /** The model saw only the start of the text. */
  truncated: boolean;
}

export type Encode = (text: string, signal: AbortSignal) => Promise<Encoded>;

interface Tokenized {
  key: string;
  ids: number[];
  truncated: boolean;
}

/** A text's padding depends only on its own length, so its vector is the same whatever else is in the batch. */
const PAD_TO = 4;
/** The size of one model call: enough to keep the cores busy, and no more, since it blocks the event loop. */
const TOKENS_PER_STEP = 768;
/** The size of the cache, which is at most about 40 MB. */
const REMEMBERED_TEXTS = 10_000;

export function createEncoder(
  { Tensor }: OnnxRuntime,
  tokenizer: Tokenizer,
  session: Session,
  manifest: Manifest,
): Encode {
  // Allow one extra token to detect truncation, which the tokenizer does not report if it falls between words.
  tokenizer.setTruncation(manifest.max_tokens + 1);
  const recent = new Map<string, Encoded>();

  async function tokenize(texts: Map<string, string>): Promise<Tokenized[]> {
    const encodings = await tokenizer.encodeBatch([...texts.values()]);
    return [...texts.keys()].map((key, i) => {
      const ids = encodings[i]!.getIds();
      const truncated = ids.length > manifest.max_tokens;
      if (truncated) ids.splice(encodings[i]!.getSpecialTokensMask().lastIndexOf(0), 1);
      return { key, ids, truncated };
    });
  }

  function paddedLength({ ids }: Tokenized): number {
    return Math.min(Math.ceil(ids.length / PAD_TO) * PAD_TO, manifest.max_tokens);
  }

  async function runStep(texts: Tokenized[], length: number): Promise<void> {
    const ids = new BigInt64Array(texts.length * length).fill(BigInt(manifest.pad_id));
    const mask = new BigInt64Array(ids.length);
    texts.forEach((text, i) => {
      ids.set(text.ids.map(BigInt), i * length);
      mask.fill(1n, i * length, i * length + text.ids.length);
    });
    const shape = [texts.length, length];
    const inputs = { input_ids: new Tensor(ids, shape), attention_mask: new Tensor(mask, shape) };
    const { data } = (await session.run(inputs)).output;
    const width = data.length / texts.length;
    texts.forEach(({ key, truncated }, i) => {
      recent.set(key, { vector: data.slice(i * width, (i + 1) * width), truncated });
    });
  }

  /** Returns the cached results, and evicts the least recently used. */
  function recall(keys: string[]): Encoded[] {
    const results = keys.map((key) => recent.get(key)!);
    keys.forEach((key, i) => {
      recent.delete(key);
      recent.set(key, results[i]!);
    });
    for (const key of recent.keys()) {
      if (recent.size <= REMEMBERED_TEXTS) break;
      recent.delete(key);
    }
    return results;
  }

  return batched(async (texts: string[], signal) => {
    const keys = texts.map((text) => hash("sha256", text, "base64"));
    const fresh = new Map(keys.flatMap((key, i) => (recent.has(key) ? [] : [[key, texts[i]!]])));
    for (const [length, alike] of Map.groupBy(await tokenize(fresh), paddedLength)) {
      const steps = Math.ceil((alike.length * length) / TOKENS_PER_STEP);
      const size = Math.ceil(alike.length / steps);
      for (let start = 0; start < alike.length; start += size) {
        signal.throwIfAborted();
        await runStep(alike.slice(start, start + size), length);
      }
    }
    return recall(keys);
  });
}

/**
 * Turns a function of a list into a function of one item, by batching items that have the same signal. Batches run
 * one at a time, since one keeps all cores busy.
 */
export function batched<In, Out>(
  work: (items: In[], signal: AbortSignal) => Promise<Out[]>,
): (item: In, signal: AbortSignal) => Promise<Out> {
  const oneAtATime = pLimit(1);
  const lists = new Batcher<In, Out, AbortSignal>((items, signal) =>
    oneAtATime(() => {
      signal.throwIfAborted();
      return work(items, signal);
    }),
  );
  return (item, signal) => lists.add(item, signal);
}
