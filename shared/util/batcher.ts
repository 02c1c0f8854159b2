/** Collects the items of concurrent callers into batches, so that one write or request serves them all. */

/** Says when a batch starts. By default it starts on the next iteration of the event loop. */
export interface BatchPolicy<Item> {
  maxItems?: number;
  /** A batch ends before the item that would take it past this size. */
  bytes?: { max: number; of(item: Item): number };
  /** A batch waits up to `ms` for more items, unless it has enough. */
  linger?: { ms: number; isEnough(items: Item[]): boolean };
  /** A batch starts when this resolves. `previous` resolves once the key's last batch has ended. */
  after?: (previous: Promise<void>) => Promise<unknown>;
  /** A delay after a batch's callers have their answer. The batch ends, for `after`, only when it resolves. */
  cooldown?: (first: Item) => Promise<void>;
}

interface Batch<Item, Result> {
  items: Item[];
  bytes: number;
  hasStarted: boolean;
  start: () => void;
  results: Promise<Result[] | void>;
  ended: Promise<void>;
}

/** Items with different keys never share a batch. A batch starts after all of its items were added. */
export class Batcher<Item, Result = void, Key = undefined> {
  readonly #run: (items: Item[], key: Key) => Promise<Result[] | void>;
  readonly #policy: BatchPolicy<Item>;
  readonly #newest = new Map<Key, Batch<Item, Result>>();

  constructor(run: (items: Item[], key: Key) => Promise<Result[] | void>, policy: BatchPolicy<Item> = {}) {
    this.#run = run;
    this.#policy = policy;
  }

  /** Resolves with the item's own result, or rejects with the error of its batch. */
  async add(item: Item, key = undefined as Key): Promise<Result> {
    const { maxItems = Infinity, bytes, linger } = this.#policy;
    const size = bytes?.of(item) ?? 0;
    let batch = this.#newest.get(key);
    if (
      !batch ||
      batch.hasStarted ||
      batch.items.length >= maxItems ||
      batch.bytes + size > (bytes?.max ?? 0)
    ) {
      this.#newest.set(key, (batch = this.#open(item, key)));
    }
    batch.bytes += size;
    const index = batch.items.push(item) - 1;
    // Deferred, so that other callers in this iteration of the event loop can still join.
    if (linger?.isEnough(batch.items)) setImmediate(batch.start);
    return (await batch.results)?.[index] as Result;
  }

  #open(first: Item, key: Key): Batch<Item, Result> {
    const { linger, after, cooldown } = this.#policy;
    const { promise: isDue, resolve: start } = Promise.withResolvers<void>();
    const timer = linger && setTimeout(start, linger.ms);
    if (after) void after(this.#newest.get(key)?.ended ?? Promise.resolve()).then(() => start());
    else if (!linger) setImmediate(start);

    const results = isDue.then(() => {
      clearTimeout(timer);
      batch.hasStarted = true;
      return this.#run(batch.items, key);
    });
    const end = async (): Promise<void> => {
      await cooldown?.(first);
      if (this.#newest.get(key) === batch) this.#newest.delete(key);
    };
    const batch: Batch<Item, Result> = {
      items: [],
      bytes: 0,
      hasStarted: false,
      start,
      results,
      ended: results.then(end, end),
    };
    return batch;
  }
}
