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

/** One session's share of some ceilings: leased in growing slices, and held call by call. */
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

  /** Waits until a call is covered. The function it returns must be told what the call did cost. */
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

  /** Shows that the holder is alive, and gives back what no call holds. */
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
      // The last of a budget goes one call at a time, so that caution does not leave it unspent.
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

  /** Claims enough for one more call and some to spare. Returns a ceiling that is spent, not merely leased. */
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

  /** `change` sees the ledgers without this purse's lease. Writes take turns, so the latest one stands. */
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
