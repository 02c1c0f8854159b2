interface Limits<Item> {
  items: number;
  /** A batch ends before the item that would take it past this. */
  bytes?: { max: number; of(item: Item): number };
}

/** Gathers the items that arrive in one turn of the event loop, and hands them to `run` in batches. */
export function batcher<Item, Result>(
  limits: Limits<Item>,
  run: (items: Item[]) => Promise<Result[]>,
): (item: Item) => Promise<Result> {
  let open: { items: Item[]; bytes: number; results: Promise<Result[]> } | undefined;

  function start(): NonNullable<typeof open> {
    const items: Item[] = [];
    const results = new Promise(setImmediate).then(() => {
      if (open?.items === items) open = undefined;
      return run(items);
    });
    return { items, bytes: 0, results };
  }

  return async (item) => {
    const bytes = limits.bytes?.of(item) ?? 0;
    if (!open || open.items.length >= limits.items || open.bytes + bytes > (limits.bytes?.max ?? 0)) {
      open = start();
    }
    open.bytes += bytes;
    const index = open.items.push(item) - 1;
    return (await open.results)[index]!;
  };
}
