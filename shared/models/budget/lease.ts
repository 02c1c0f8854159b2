/** Leases part of a spending limit to one process, so that a call seldom needs a write to the ledgers. */
import { randomUUID } from "node:crypto";
import { MINUTE, SECOND } from "../../util/clock.ts";
import type { Refusal } from "../../util/errors.ts";
import { type Balance, balanceOf, changeLedgers, type Ledger, type LedgerAccess } from "./ledgers.ts";

/** A limit that holds across processes, in whole units of money or calls. */
export interface SpendingLimit {
  limit: number;
  refusal(): Refusal;
}

/** What a call may cost. */
export interface Quote {
  /** The worst case, which the call holds until it ends. */
  most: number;
  /** The cost if the server ignores the request's limit. It is not held, but it bounds how many calls run at once. */
  exposure?: number;
  /** A guess, for deciding whether a ledger that has seen no call yet can pay for one. */
  likely: number;
  /** No reply of its kind has come yet, so `most` may be far too high, or not be respected. */
  isUntried?: boolean;
}

export interface HoldRequest<Q extends Quote> {
  /** One for each of the lease's ledgers. */
  limits: SpendingLimit[];
  /** `isScarce` asks for the lowest worst case that the call can do with. */
  quote(isScarce: boolean): Q;
  signal: AbortSignal;
}

export interface Hold<Q extends Quote> {
  quote: Q;
  /** Replaces the hold with the call's cost. Call it once. */
  settle(cost: number): void;
}

type Waiter = HoldRequest<Quote> & PromiseWithResolvers<Hold<Quote>>;

/** The calls in flight: how many they are and what they hold, in all and for the untried ones. */
interface Held {
  calls: number;
  units: number;
  exposure: number;
  untriedCalls: number;
  untriedUnits: number;
}

const LEASE_MS = MINUTE;
const RENEWAL_MS = LEASE_MS / 4;
/** A killed process forfeits its holds. So money counts as scarce once they pass this share of what is left. */
const SCARCE_SHARE = 1 / 20;
/** This many untried calls may be in flight however scarce money is, so that one that hangs does not block all. */
const MIN_UNTRIED_CALLS = 2;
/** A claim has room for this many more calls, within this share of what is left, since a kill forfeits that too. */
const SPARE = { calls: 64, share: 1 / 100 };

/**
 * Admits calls in order. A call starts only while all that is spent and held leaves enough for an ordinary call, and
 * then holds its worst case. So only the last call to start can take the total past a limit.
 */
export class BudgetLease {
  readonly #id = randomUUID();
  readonly #access: LedgerAccess;
  readonly #ledgerIds: string[];
  readonly #watched = new WeakSet<AbortSignal>();
  #waiting: Waiter[] = [];
  #held: Held = { calls: 0, units: 0, exposure: 0, untriedCalls: 0, untriedUnits: 0 };
  #spent = 0;
  /** What the ledgers are known to hold for this lease. It includes `#spent` and the holds. */
  #claimed = 0;
  /** The ledgers without this lease, as of its last write. */
  #balances: Balance[] | undefined;
  /** The cost of the latest call, until it is written to the ledgers. */
  #lastCost: number | undefined;
  #isScarce = false;
  #writtenAt = 0;
  #askAgainAt = 0;
  #isRenewalDue = false;
  #admitting: Promise<void> | undefined;
  #wakeUp = new AbortController();

  constructor(access: LedgerAccess, ledgerIds: string[]) {
    this.#access = access;
    this.#ledgerIds = ledgerIds;
  }

  /** Waits until the call may start. Rejects with a limit's refusal if that is spent, and not merely held. */
  async hold<Q extends Quote>(request: HoldRequest<Q>): Promise<Hold<Q>> {
    const { signal } = request;
    signal.throwIfAborted();
    if (!this.#watched.has(signal)) {
      this.#watched.add(signal);
      signal.addEventListener("abort", () => this.#reject(signal.reason, (one) => one.signal === signal));
    }
    const waiter = { ...request, ...Promise.withResolvers<Hold<Quote>>() };
    this.#waiting.push(waiter);
    this.#start();
    return waiter.promise as Promise<Hold<Q>>;
  }

  /** Call it every second. It extends the lease before that expires, and gives back what an idle one has claimed. */
  renew(): void {
    const age = this.#access.clock.now() - this.#writtenAt;
    const isIdle = this.#held.calls === 0 && this.#claimed > this.#spent;
    if (age < (isIdle ? SECOND : RENEWAL_MS)) return;
    this.#isRenewalDue = true;
    this.#wakeUp.abort();
    this.#start();
  }

  /** Adds what was spent to the ledgers, and gives back the rest. No call may be waiting or in flight. */
  async close(): Promise<void> {
    await this.#admitting;
    await this.#write((ledgers) => {
      for (const ledger of ledgers) ledger.spent += this.#spent;
    });
  }

  #start(): void {
    // Deferred, so that calls which come together share a write, and so that `#admit` can clear the field.
    this.#admitting ??= Promise.resolve().then(() => this.#admit());
  }

  async #admit(): Promise<void> {
    for (;;) {
      const isShort = this.#admitFromClaim();
      if (this.#waiting.length === 0 && !this.#isRenewalDue) break;
      this.#wakeUp = new AbortController();
      // While the ledgers have no more to give, the calls in flight pass their holds on without a write.
      const mayAsk = this.#held.calls === 0 || this.#access.clock.now() >= this.#askAgainAt;
      const hasMoved = ((isShort && mayAsk) || this.#isRenewalDue) && (await this.#claim());
      // Another process gives no notice when it frees money. The sleep rejects only when woken early.
      if (!hasMoved && this.#waiting.length > 0)
        await this.#access.clock.sleep(SECOND, this.#wakeUp.signal).catch(() => {});
    }
    this.#admitting = undefined;
  }

  /** Admits the calls that the claim covers within the limits. Returns true if the next needs a larger claim. */
  #admitFromClaim(): boolean {
    if (!this.#balances) return true;
    for (let waiter; (waiter = this.#waiting[0]);) {
      const left = this.#leftFor(waiter, this.#balances);
      const quote = this.#quote(waiter, this.#held, left);
      if (!quote) return false;
      if (this.#held.units + quote.most > Math.min(left, this.#claimed - this.#spent)) return true;
      this.#grant(this.#waiting.shift()!, quote);
    }
    return false;
  }

  /** Writes a claim for as many waiting calls as the ledgers allow. Returns true if any was admitted or refused. */
  async #claim(): Promise<boolean> {
    this.#isRenewalDue = false;
    try {
      const { admitted, refused, isFull, balances, claimed } = await this.#write((ledgers, now) => {
        const plan = this.#plan(ledgers.map((ledger) => balanceOf(ledger, now, this.#access)));
        const lease = { spent: this.#spent, claimed: plan.claimed, until: now + LEASE_MS, pid: process.pid };
        for (const ledger of ledgers) ledger.leases[this.#id] = lease;
        // If the write fails, either claim may be the one that is stored.
        this.#claimed = Math.min(this.#claimed, plan.claimed);
        return plan;
      });
      [this.#balances, this.#claimed] = [balances, claimed];
      this.#askAgainAt = isFull ? this.#access.clock.now() + SECOND : 0;
      for (const waiter of this.#waiting)
        if (admitted.has(waiter)) this.#grant(waiter, admitted.get(waiter)!);
      this.#waiting = this.#waiting.filter((waiter) => !admitted.has(waiter));
      if (refused) this.#reject(refused.limit.refusal(), ({ signal }) => signal === refused.signal);
      return admitted.size > 0 || refused !== undefined;
    } catch (error) {
      // Calls in flight go on: what they hold is claimed already.
      this.#reject(error, () => true);
      return true;
    } finally {
      this.#writtenAt = this.#access.clock.now();
    }
  }

  /** Decides which waiting calls the ledgers can pay for, and how much to claim. */
  #plan(balances: Balance[]): ClaimPlan {
    const admitted = new Map<Waiter, Quote>();
    let [held, spare, isFull] = [this.#held, 0, false];
    let refused: ClaimPlan["refused"];
    for (const waiter of this.#waiting) {
      const left = this.#leftFor(waiter, balances);
      const quote = this.#quote(waiter, held, left);
      if (!quote) break;
      // The ledger's own figure, so that a limit which one process found spent is spent for the next too.
      const lacks = (taken: keyof Balance, besides: number): SpendingLimit | undefined =>
        waiter.limits.find(({ limit }, i) => {
          const { [taken]: units = 0, lastCost = quote.likely } = balances[i]!;
          return limit - units - this.#spent - besides < Math.min(quote.most, lastCost);
        });
      if (lacks("claimed", held.units)) {
        const limit = held.calls === 0 ? lacks("spent", 0) : undefined;
        isFull = true;
        refused = limit && { limit, signal: waiter.signal };
        break;
      }
      admitted.set(waiter, quote);
      held = withCall(held, quote, 1);
      spare = Math.min(SPARE.calls * quote.most, Math.floor(Math.max(0, left - held.units) * SPARE.share));
    }
    return { admitted, refused, isFull, balances, claimed: this.#spent + held.units + spare };
  }

  /** What the tightest of the waiter's limits leaves for this lease's holds. */
  #leftFor({ limits }: Waiter, balances: Balance[]): number {
    return Math.min(...limits.map(({ limit }, i) => limit - balances[i]!.claimed)) - this.#spent;
  }

  /** The waiter's quote, or undefined if it must wait for a reply to one of the calls in flight. */
  #quote(waiter: Waiter, held: Held, left: number): Quote | undefined {
    if (held.exposure > Math.max(left, held.units)) return undefined;
    const atRisk = left * SCARCE_SHARE;
    this.#isScarce ||= held.units + waiter.quote(false).most > atRisk;
    const quote = waiter.quote(this.#isScarce);
    const isTooRisky = held.untriedCalls >= MIN_UNTRIED_CALLS && held.untriedUnits + quote.most > atRisk;
    return quote.isUntried && isTooRisky ? undefined : quote;
  }

  #grant(waiter: Waiter, quote: Quote): void {
    this.#held = withCall(this.#held, quote, 1);
    waiter.resolve({
      quote,
      settle: (cost) => {
        this.#held = withCall(this.#held, quote, -1);
        this.#spent += cost;
        if (cost > 0) this.#lastCost = cost;
        // The ledgers must learn at once of a cost that the claim does not cover.
        this.#isRenewalDue ||= this.#spent + this.#held.units > this.#claimed;
        // An untried call's hold is far above later ones. If it stayed in the claim, a kill would forfeit it.
        this.#isRenewalDue ||= quote.isUntried === true && cost > 0;
        this.#wakeUp.abort();
        if (this.#isRenewalDue) this.#start();
      },
    });
  }

  #reject(reason: unknown, isAffected: (waiter: Waiter) => boolean): void {
    for (const waiter of this.#waiting.filter(isAffected)) waiter.reject(reason);
    this.#waiting = this.#waiting.filter((waiter) => !isAffected(waiter));
    this.#wakeUp.abort();
  }

  /** `change` sees the ledgers without this lease. */
  async #write<T>(change: (ledgers: Ledger[], now: number) => T): Promise<T> {
    let written: number | undefined;
    const result = await changeLedgers(this.#access, this.#ledgerIds, (ledgers, now) => {
      written = this.#lastCost;
      for (const ledger of ledgers) {
        delete ledger.leases[this.#id];
        ledger.lastCost = written ?? ledger.lastCost;
      }
      return change(ledgers, now);
    });
    if (this.#lastCost === written) this.#lastCost = undefined;
    return result;
  }
}

interface ClaimPlan {
  admitted: Map<Waiter, Quote>;
  /** The limit that is spent, and the session that it stops. */
  refused: { limit: SpendingLimit; signal: AbortSignal } | undefined;
  /** A call was left waiting because the ledgers had no room. */
  isFull: boolean;
  balances: Balance[];
  claimed: number;
}

function withCall(held: Held, { most, exposure = most, isUntried }: Quote, sign: 1 | -1): Held {
  const untried = isUntried ? sign : 0;
  return {
    calls: held.calls + sign,
    units: held.units + sign * most,
    exposure: held.exposure + sign * exposure,
    untriedCalls: held.untriedCalls + untried,
    untriedUnits: held.untriedUnits + untried * most,
  };
}
