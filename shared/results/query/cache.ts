/** Keeps the fields of indexes in memory, and drops those that were used longest ago. */
import { MEGABYTE } from "../../util/limits.ts";

/** Twenty-five fields of a million rows. */
const MAX_BYTES = 200 * MEGABYTE;
/** What an entry costs beside its numbers. An open window has many small tables. */
const ENTRY_BYTES = 400;

export class FieldCache {
  /** In order of last use. */
  readonly #fields = new Map<string, Float64Array>();
  readonly #builds = new Map<string, Promise<unknown>>();
  #bytes = 0;

  get(key: string): Float64Array | undefined {
    const values = this.#fields.get(key);
    if (values) this.set(key, values);
    return values;
  }

  set(key: string, values: Float64Array): void {
    this.#delete(key);
    this.#fields.set(key, values);
    this.#bytes += values.byteLength + ENTRY_BYTES;
    for (const oldest of this.#fields.keys()) {
      if (this.#bytes <= MAX_BYTES) break;
      this.#delete(oldest);
    }
  }

  /** Runs the builds of one table one after another, so that requests that come together share a scan. */
  async serially<T>(table: string, build: () => Promise<T>): Promise<T> {
    const built = (this.#builds.get(table) ?? Promise.resolve()).then(build, build);
    this.#builds.set(table, built);
    try {
      return await built;
    } finally {
      if (this.#builds.get(table) === built) this.#builds.delete(table);
    }
  }

  #delete(key: string): void {
    const values = this.#fields.get(key);
    if (values) this.#bytes -= values.byteLength + ENTRY_BYTES;
    this.#fields.delete(key);
  }
}

export const newFieldCache = (): FieldCache => new FieldCache();
