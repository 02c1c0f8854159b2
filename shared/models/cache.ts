/** Caches usable model replies in the store, and lets identical concurrent requests share one call. */
import type { Write } from "../ports/store.ts";
import { Batcher } from "../util/batcher.ts";
import { DAY } from "../util/clock.ts";
import { RowFailure } from "../util/errors.ts";
import { currentVersions } from "./current-version.ts";
import type { SessionOptions } from "./settings.ts";
import { MODEL_COLLECTIONS } from "./store.ts";

const DEFAULT_TTL_MS = 30 * DAY;
/** A larger reply does not fit in a document; it is used, but not kept. */
const MAX_REPLY_BYTES = 850_000;

type Versioned = { modelVersion: string };

export interface Entry<Reply, Value> {
  key: string;
  /** For a reply that runs share, its model's id. It is reused only while the same version answers to that. */
  sharedModel: string | undefined;
  /** Throws a `RowFailure` for an unusable reply. */
  parse(reply: Reply): Value;
  fetch(): Promise<{ reply: Reply; value: Value }>;
  /** Called for a reply that came from the cache or from another caller's request. */
  onReuse(reply: Reply): void;
}

/** The requests in flight in this process, across all sessions. */
const repliesInFlight = (): Map<string, Promise<{ reply: unknown }>> => new Map();

export class ReplyCache {
  readonly #options: SessionOptions;
  readonly #inFlight: Map<string, Promise<{ reply: unknown }>>;
  readonly #halted: Promise<never>;
  readonly #read: Batcher<string, unknown>;
  readonly #write: Batcher<Write & { bytes: number }>;
  /** How many replies this cache has stored. */
  fresh = 0;

  constructor(options: SessionOptions, halted: Promise<never>) {
    const { store, clock, cacheWritePause } = options;
    this.#options = options;
    this.#halted = halted;
    this.#inFlight = options.state.get(repliesInFlight);
    this.#read = new Batcher(
      async (keys) => (await store.getMany(MODEL_COLLECTIONS.cache, keys)).map((stored) => stored?.data),
      { maxItems: 500 },
    );
    this.#write = new Batcher((writes) => store.commit(writes).then(() => {}), {
      maxItems: 200,
      bytes: { max: 4e6, of: ({ bytes }) => bytes },
      ...(cacheWritePause && { after: (previous) => previous, cooldown: () => clock.sleep(cacheWritePause) }),
    });
  }

  async get<Reply extends Versioned, Value>(entry: Entry<Reply, Value>): Promise<Value> {
    // A session that writes to the cache must not rely on the call of one that does not.
    const slot = `${entry.key} ${this.#options.cache.write}`;
    for (let other; (other = this.#inFlight.get(slot));) {
      const shared = await Promise.race([other.catch(keepRowFailure), this.#halted]);
      const reused = shared && reuse(entry, shared.reply as Reply);
      if (reused) return reused.value;
    }
    const own = this.#readOrFetch(entry).finally(() => this.#inFlight.delete(slot));
    this.#inFlight.set(slot, own);
    return (await own).value;
  }

  async #readOrFetch<Reply extends Versioned, Value>(
    entry: Entry<Reply, Value>,
  ): Promise<{ reply: Reply; value: Value }> {
    const stored = (await this.#read.add(entry.key)) as Reply | undefined;
    const versions =
      entry.sharedModel === undefined ? undefined : currentVersions(this.#options, entry.sharedModel);
    const fetch = (): ReturnType<typeof entry.fetch> => entry.fetch();
    // The probe is the entry's own request, which the server is known to accept.
    const probed = stored && (await versions?.probe(fetch));
    const isCurrent = stored && (versions?.has(stored.modelVersion) ?? true);
    const reused = isCurrent ? reuse(entry, stored) : undefined;
    if (reused) return reused;

    const fetched = probed ?? (await (versions?.observe(fetch) ?? fetch()));
    const { cache, clock, account } = this.#options;
    const bytes = Buffer.byteLength(JSON.stringify(fetched.reply));
    if (cache.write && bytes <= MAX_REPLY_BYTES) {
      const expiresAt = clock.now() + (cache.ttlMs ?? DEFAULT_TTL_MS);
      await this.#write.add({
        collection: MODEL_COLLECTIONS.cache,
        id: entry.key,
        data: fetched.reply,
        fields: { account },
        expiresAt,
        bytes,
      });
      this.fresh++;
    }
    return fetched;
  }
}

/** Parses a cached or shared reply. Returns undefined if this parser rejects it, so that it is requested again. */
function reuse<Reply, Value>(
  entry: Entry<Reply, Value>,
  reply: Reply,
): { reply: Reply; value: Value } | undefined {
  try {
    const value = entry.parse(reply);
    entry.onReuse(reply);
    return { reply, value };
  } catch (error) {
    if (error instanceof RowFailure) return undefined;
    throw error;
  }
}

/** Rethrows a shared call's `RowFailure`. Other errors, such as a spent budget, concern only the other session. */
function keepRowFailure(error: unknown): undefined {
  if (error instanceof RowFailure) throw error;
}
