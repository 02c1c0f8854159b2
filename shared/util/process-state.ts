/** What a process remembers between messages and requests: caches, rate limiters and open batches. */

/**
 * A module gets its part of the state by passing the function that creates it. This replaces module-level
 * variables, so that two runtimes in one process, such as two library tasks, share nothing.
 */
export class ProcessState {
  readonly #parts = new Map<() => unknown, unknown>();

  get<T>(create: () => T): T {
    return remembered(this.#parts, create, create) as T;
  }
}

/** The map's value for `key`, which is created on first use. */
export function remembered<Key, Value>(map: Map<Key, Value>, key: Key, create: () => Value): Value {
  if (!map.has(key)) map.set(key, create());
  return map.get(key)!;
}
