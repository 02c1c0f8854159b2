/** Counts calls, tokens and cost for each session, and adds them up for an account. */
import { randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { queryPages, type Store } from "../../ports/store.ts";
import { Batcher } from "../../util/batcher.ts";
import type { Clock } from "../../util/clock.ts";
import { Refusal } from "../../util/errors.ts";
import type { Usage } from "../model.ts";
import type { SessionOptions } from "../settings.ts";
import { digest, MODEL_COLLECTIONS } from "../store.ts";
import { ACCOUNT_KEPT_MS } from "./ledgers.ts";

const PAGE = 1000;

export const NO_USAGE: Readonly<Usage> = Object.freeze({ calls: 0, cached: 0, usd: 0 });

/** What all sessions of an account have used, repeated and interrupted ones included. */
export async function readUsage(store: Store, account: string): Promise<Usage> {
  let total = NO_USAGE;
  const query = { where: { account }, limit: PAGE };
  for await (const page of queryPages<Usage>(store, MODEL_COLLECTIONS.usage, query))
    total = page.reduce((sum, usage) => addUsage(sum, usage), total);
  return rounded(total);
}

/** The account's final usage. A session that is still at work, as on a batch delivered twice, starts no more calls. */
export async function closeAccount(store: Store, clock: Clock, account: string): Promise<Usage> {
  const expiresAt = clock.now() + ACCOUNT_KEPT_MS;
  await store.commit([{ collection: MODEL_COLLECTIONS.usage, id: closedId(account), data: true, expiresAt }]);
  return readUsage(store, account);
}

export const closedId = (account: string): string => `closed-${digest(account)}`;

/** Rounds away the floating-point error that adding leaves in the cost. */
export function rounded(usage: Usage): Usage {
  const round = (usd: number): number => Number(usd.toFixed(9));
  const unconfirmed_usd = round(usage.unconfirmed_usd ?? 0) || undefined;
  return { ...usage, usd: round(usage.usd), unconfirmed_usd };
}

/** One attempt's place in the usage. */
interface UsageEntry {
  /** Resolves once the stored usage covers the attempt's worst case. */
  record: () => Promise<void>;
  /** Replaces the worst case with what the attempt used. */
  close(used: Partial<Usage>): void;
}

type MeterOptions = Pick<SessionOptions, "store" | "clock" | "account" | "savesUsage" | "callsRecordedAhead">;

/**
 * One session's usage. It writes running totals to a document of its own, so a repeated write counts once. Calls are
 * written before they are sent, at their worst case, so the document of a killed process errs on the high side.
 */
export class UsageMeter {
  readonly #id = randomUUID();
  readonly #options: MeterOptions;
  readonly #writes = new Batcher<boolean>((ahead) => this.#write(ahead.includes(true)), {
    after: (previous) => previous.then(() => setImmediate()),
  });
  #usage = NO_USAGE;
  #inFlight = { calls: 0, usd: 0 };
  /** The least that the document is known to say. */
  #stored = { calls: 0, usd: 0 };
  #isSaved = true;
  /** The number of calls made by each of the last two saves. */
  #callsAtSaves: [older: number, newer: number] = [0, 0];

  constructor(options: MeterOptions) {
    this.#options = options;
  }

  get usage(): Usage {
    return this.#usage;
  }

  count(usage: Partial<Usage>): void {
    this.#usage = addUsage(this.#usage, usage);
    this.#isSaved = false;
  }

  /** Opens an entry for an attempt that can cost up to `usd`. */
  open(usd: number): UsageEntry {
    let isInFlight = false;
    return {
      record: async () => {
        isInFlight = true;
        this.#inFlight = { calls: this.#inFlight.calls + 1, usd: this.#inFlight.usd + usd };
        const isCovered = (key: "calls" | "usd"): boolean =>
          this.#usage[key] + this.#inFlight[key] <= this.#stored[key];
        if (this.#saves && !(isCovered("calls") && isCovered("usd"))) await this.#writes.add(true);
      },
      close: (used) => {
        const calls = this.#inFlight.calls - 1;
        if (isInFlight) this.#inFlight = { calls, usd: calls && this.#inFlight.usd - usd };
        this.count(used);
      },
    };
  }

  /** Writes the usage, if it has changed. Call it every second. */
  async save(): Promise<void> {
    this.#callsAtSaves = [this.#callsAtSaves[1], this.#usage.calls];
    if (this.#saves && !this.#isSaved) await this.#writes.add(false);
  }

  get #saves(): boolean {
    return this.#options.savesUsage ?? true;
  }

  async #write(isForCalls: boolean): Promise<void> {
    const { store, clock, account, callsRecordedAhead = 0 } = this.#options;
    const { calls, usd } = this.#inFlight;
    const { usd: spent, calls: made } = this.#usage;
    // A fast session records as many as it made in the last second or two, or its calls would keep waiting for writes.
    const ahead = calls && callsRecordedAhead && Math.max(callsRecordedAhead, made - this.#callsAtSaves[0]);
    // The calls to come mostly take over the holds of those in flight, so they add only their usual cost.
    const held = usd + (made && (ahead * spent) / made);
    const data = addUsage(this.#usage, {
      calls: calls + ahead,
      usd: held,
      unconfirmed_usd: held || undefined,
    });
    this.#stored = {
      calls: Math.min(this.#stored.calls, data.calls),
      usd: Math.min(this.#stored.usd, data.usd),
    };
    this.#isSaved = true;
    try {
      const expiresAt = clock.now() + ACCOUNT_KEPT_MS;
      await store.commit([
        { collection: MODEL_COLLECTIONS.usage, id: this.#id, data, fields: { account }, expiresAt },
      ]);
    } catch (error) {
      this.#isSaved = false;
      throw error;
    }
    if (!isForCalls) return;
    // `closeAccount` writes and then reads, as this does. So either it sees these calls, or they are not made.
    if (await store.get(MODEL_COLLECTIONS.usage, closedId(account)))
      throw new Refusal("run_ended", "the run has ended");
    this.#stored = data;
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
    unconfirmed_usd: addKnown(a.unconfirmed_usd, b.unconfirmed_usd),
    input_tokens: addKnown(a.input_tokens, b.input_tokens),
    output_tokens: addKnown(a.output_tokens, b.output_tokens),
    model_versions: Object.fromEntries(versions),
  };
}

function addKnown(a: number | undefined, b: number | undefined): number | undefined {
  return a === undefined ? b : a + (b ?? 0);
}
