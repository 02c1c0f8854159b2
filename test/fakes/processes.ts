/** A clock and a store for tests in which several sessions stand for processes. */
import { setTimeout } from "node:timers/promises";
import type { Store } from "../../shared/ports/store.ts";
import type { Clock } from "../../shared/util/clock.ts";

/** Time runs fast, and in step for the product and the server. */
export function fastClock(speed: number): Clock {
  const start = performance.now();
  return {
    now: () => Math.floor(Date.UTC(2030, 0, 1) + (performance.now() - start) * speed),
    sleep: (ms, signal) => setTimeout(ms / speed, undefined, { signal }),
  };
}

/** The same documents, as another process sees them. */
export function viewOf(store: Store, overrides: Partial<Store> = {}): Store {
  return {
    get: store.get.bind(store),
    getMany: store.getMany.bind(store),
    query: store.query.bind(store),
    commit: store.commit.bind(store),
    purge: store.purge.bind(store),
    ...overrides,
  };
}
