/** Counts calls, tokens and cost for each session, and adds them up for an account. */
import { randomUUID } from "node:crypto";
import type { Store, Stored } from "../../ports/store.ts";
import type { Clock } from "../../util/clock.ts";
import type { Usage } from "../model.ts";
import { MODEL_COLLECTIONS } from "../store.ts";
import { ACCOUNT_KEPT_MS } from "./ledgers.ts";

const PAGE = 1000;

export const NO_USAGE: Readonly<Usage> = Object.freeze({ calls: 0, cached: 0, usd: 0 });

/** What all sessions of an account have used, repeated and interrupted ones included. */
export async function readUsage(store: Store, account: string): Promise<Usage> {
  let total = NO_USAGE;
  let page: Stored<Usage>[] = [];
  do {
    const last = page.at(-1);
    const query = { where: { account }, after: last && { id: last.id }, limit: PAGE };
    page = await store.query<Usage>(MODEL_COLLECTIONS.usage, query);
    total = page.reduce((sum, { data }) => addUsage(sum, data), total);
  } while (page.length === PAGE);
  return rounded(total);
}

/** Rounds away the floating-point error that adding leaves in the cost. */
export function rounded(usage: Usage): Usage {
  return { ...usage, usd: Number(usage.usd.toFixed(9)) };
}

/** One session's usage. It writes running totals to a document of its own, so a repeated write counts once. */
export class UsageMeter {
  readonly #id = randomUUID();
  readonly #options: { store: Store; clock: Clock; account: string };
  #usage = NO_USAGE;
  #saved = this.#usage;

  constructor(options: { store: Store; clock: Clock; account: string }) {
    this.#options = options;
  }

  get usage(): Usage {
    return this.#usage;
  }

  count(usage: Partial<Usage>): void {
    this.#usage = addUsage(this.#usage, usage);
  }

  async save(): Promise<void> {
    const { store, clock, account } = this.#options;
    const data = this.#usage;
    if (data === this.#saved) return;
    const expiresAt = clock.now() + ACCOUNT_KEPT_MS;
    await store.commit([
      { collection: MODEL_COLLECTIONS.usage, id: this.#id, data, fields: { account }, expiresAt },
    ]);
    this.#saved = data;
  }
}

export function addUsage(a: Usage, b: Partial<Usage>): Usage {
  const versions = new Map(Object.entries(a.model_versions ?? {}));
  for (const [model, seen] of Object.entries(b.model_versions ?? {})) {
    versions.set(model, [...new Set([...(versions.get(model) ?? []), ...seen])].sort());
  }
  return {
    calls: a.calls + (b.calls ?? 0),
    cached: a.cached + (b.cached ?? 0),
    usd: a.usd + (b.usd ?? 0),
    input_tokens: addKnown(a.input_tokens, b.input_tokens),
    output_tokens: addKnown(a.output_tokens, b.output_tokens),
    model_versions: Object.fromEntries(versions),
  };
}

function addKnown(a: number | undefined, b: number | undefined): number | undefined {
  return a === undefined ? b : a + (b ?? 0);
}
