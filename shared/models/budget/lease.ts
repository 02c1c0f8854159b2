/** Leases part of a spending limit to one session, so that a call seldom needs a write to the store. */
import { randomUUID } from "node:crypto";
import { type Clock, MINUTE, SECOND } from "../../util/clock.ts";
import type { Refusal } from "../../util/errors.ts";
import { type Change, changeLedgers, type Ledger, type LedgerAccess } from "./ledgers.ts";

/** A limit that holds across processes, in whole units of money or calls. */
export interface SpendingLimit {
  id: string;
  limit: number;
  refusal(): Refusal;
}

/** What a call may cost. */
export interface CostEstimate {
  likely: number;
  most: number;
}

const LEASE_MS = MINUTE;

/** Claims growing amounts from the ledgers, and reserves from its claim for each call. */
export class BudgetLease {
  readonly #id = randomUUID();
  readonly #access: LedgerAccess;
  readonly #clock: Clock;
  readonly #limits: SpendingLimit[];
  readonly #signal: AbortSignal;
  #claimed = 0;
  #spent = 0;
  #reserved = 0;
  #askAgainAt = 0;
  #onSettle = (): void => {};
  #lastReservation: Promise<unknown> = Promise.resolve();

  constructor(access: LedgerAccess, limits: SpendingLimit[], signal: AbortSignal) {
    this.#access = access;
    this.#clock = access.clock;
    this.#limits = limits;
    this.#signal = signal;
    signal.addEventListener("abort", () => this.#onSettle());
  }

  /** Waits until a call's cost is reserved. Call the returned function with the actual cost. */
  async reserve(estimate: () => CostEstimate): Promise<(cost: number) => void> {
    const reservation = this.#lastReservation.then(() => this.#take(estimate));
    this.#lastReservation = reservation.catch(() => {});
    const amount = await reservation;
    return (cost) => {
      this.#reserved -= amount;
      this.#spent += cost;
      this.#onSettle();
    };
  }

  /** Extends the lease, and gives back whatever is not reserved. */
  async renew(): Promise<void> {
    await this.#claim({ likely: 0, most: 0 });
  }

  async close(): Promise<void> {
    await this.#write((ledgers) => {
      for (const ledger of ledgers) ledger.spent += this.#spent;
    });
  }

  get #free(): number {
    return this.#claimed - this.#spent - this.#reserved;
  }

  async #take(estimate: () => CostEstimate): Promise<number> {
    for (;;) {
      this.#signal.throwIfAborted();
      const { likely, most } = estimate();
      const mayAsk = this.#reserved === 0 || this.#clock.now() >= this.#askAgainAt;
      const exhausted = this.#free < most && mayAsk ? await this.#claim({ likely, most }) : undefined;
      // With no call in flight the likely cost is enough, so that the last of a budget is not left unspent.
      if (this.#free >= (this.#reserved > 0 ? most : likely)) {
        const amount = Math.min(most, this.#free);
        this.#reserved += amount;
        return amount;
      }
      this.#signal.throwIfAborted();
      if (this.#reserved > 0) await new Promise<void>((resolve) => (this.#onSettle = resolve));
      else if (exhausted) throw exhausted.refusal();
      else await this.#clock.sleep(SECOND, this.#signal).catch(() => {});
    }
  }

  /** Claims enough for one more call and some to spare. Returns a limit that is spent, not merely leased, if any. */
  async #claim({ likely, most }: CostEstimate): Promise<SpendingLimit | undefined> {
    const { claimed, isShort, exhausted } = await this.#write((ledgers, now) => {
      const inUse = this.#spent + this.#reserved;
      this.#claimed = Math.min(this.#claimed, inUse);
      const left = this.#limits.map((limit, index) => ({
        limit,
        ...leftOf(limit, ledgers[index], now),
      }));
      const room = Math.min(...left.map(({ unclaimed }) => unclaimed)) - inUse;
      const spareCalls = most && Math.floor(Math.min(Math.max(32, inUse / most), (room - most) / most / 8));
      const extra = room >= most ? most * (1 + spareCalls) : room >= likely ? room : 0;
      const lease = { spent: this.#spent, claimed: inUse + extra, until: now + LEASE_MS };
      for (const ledger of ledgers) ledger.leases[this.#id] = lease;
      return {
        claimed: lease.claimed,
        isShort: extra < most,
        exhausted: left.find(({ unspent }) => unspent - this.#spent < likely)?.limit,
      };
    });
    this.#claimed = claimed;
    this.#askAgainAt = isShort ? this.#clock.now() + SECOND : 0;
    return exhausted;
  }

  /** `change` sees the ledgers without this lease. Writes are applied in order, so the latest one wins. */
  #write<T>(change: Change<T>): Promise<T> {
    const ids = this.#limits.map(({ id }) => id);
    return changeLedgers(this.#access, ids, (ledgers, now) => {
      for (const { leases } of ledgers) delete leases[this.#id];
      return change(ledgers, now);
    });
  }
}

function leftOf(
  { limit }: SpendingLimit,
  ledger: Ledger | undefined,
  now: number,
): { unclaimed: number; unspent: number } {
  let unclaimed = limit - (ledger?.spent ?? 0);
  let unspent = unclaimed;
  for (const { spent, claimed, until } of Object.values(ledger?.leases ?? {})) {
    unclaimed -= claimed;
    unspent -= now < until ? spent : claimed;
  }
  return { unclaimed, unspent };
}
