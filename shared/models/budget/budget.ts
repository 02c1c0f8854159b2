/** Charges a session's calls to its budget and the day's, or to `max_calls` if a model has no price. */
import { isoTime } from "../../util/clock.ts";
import { Refusal } from "../../util/errors.ts";
import { remembered } from "../../util/process-state.ts";
import type { Model } from "../providers/provider.ts";
import type { Allowance, SessionOptions } from "../settings.ts";
import { ledgerIdOf } from "../store.ts";
import type { Bill } from "./bill.ts";
import { BudgetLease, type Hold, type Quote, type SpendingLimit } from "./lease.ts";
import { costOf, type Price, priceAdvice, priceOf, type Tokens } from "./prices.ts";
import type { UsageMeter } from "./usage.ts";
import { type CallSize, outputPastLimit, ReplyHistory, worstCase } from "./worst-case.ts";

/** Money is counted in integers, which add up exactly. */
const UNITS_PER_USD = 1e9;
const USUAL_REPLY_TOKENS = 256;

/** The money or the call that the budget holds for one attempt. */
export interface Reservation {
  /** The limit on the reply that the request must carry, if the budget chose one. */
  cap: number | undefined;
  holdsMoney: boolean;
  /** Records the attempt in the usage. Await it just before sending, so that a kill cannot hide a call. */
  record(): Promise<void>;
  /** Call it once, also if the attempt was never made. */
  settle(bill: Bill): void;
}

type Unit = "usd" | "calls";
type Ledgers = Record<string, SpendingLimit>;

/** The sessions of a process that charge the same ledgers share a lease, and so take turns at the money. */
const openLeases = (): Map<string, { lease: BudgetLease; sessions: number }> => new Map();
const histories = (): Map<string, ReplyHistory> => new Map();

export class Budget {
  readonly #options: SessionOptions;
  readonly #meter: UsageMeter;
  readonly #signal: AbortSignal;
  readonly #leases = new Map<string, BudgetLease>();

  constructor(options: SessionOptions, meter: UsageMeter, signal: AbortSignal) {
    this.#options = options;
    this.#meter = meter;
    this.#signal = signal;
  }

  /** Waits until the attempt's worst case is held. */
  async reserve(model: Model, size: CallSize): Promise<Reservation> {
    const price = priceOf(this.#options.settings, model.name);
    if (price && price.input + price.output > 0) return this.#reserveMoney(model, size, price);
    if (!price && !model.isOwn && this.#allowance().needsPrices) throw unpriced(model.name);
    const hold = price ? undefined : await this.#hold("calls", () => ({ likely: 1, most: 1 }));
    const entry = this.#meter.open(0);
    return {
      cap: undefined,
      holdsMoney: false,
      record: entry.record,
      settle(bill) {
        const calls = bill === "free" ? 0 : 1;
        entry.close({ calls });
        hold?.settle(calls);
      },
    };
  }

  renew(): void {
    for (const lease of this.#leases.values()) lease.renew();
  }

  /** Leaves the leases. The last session to leave one closes it. */
  async close(): Promise<void> {
    const open = this.#options.state.get(openLeases);
    const unused = [...this.#leases].filter(([key]) => --open.get(key)!.sessions === 0 && open.delete(key));
    await Promise.all(unused.map(([, lease]) => lease.close()));
  }

  async #reserveMoney(model: Model, size: CallSize, price: Price): Promise<Reservation> {
    const kind = `${model.name} ${size.cap ? "capped" : size.maxOutput === 0 ? "embedding" : "other"}`;
    const history = remembered(this.#options.state.get(histories), kind, () => new ReplyHistory());
    const hold = await this.#hold("usd", (isScarce) => {
      const cap = size.cap?.tokens(history, isScarce);
      const worst = worstCase(model, size, cap ?? size.maxOutput, history);
      const likely = { input: size.input, output: Math.min(USUAL_REPLY_TOKENS, worst.output) };
      const [most, isUntried] = [Math.max(1, unitsOf(price, worst)), !history.hasReplied && worst.output > 0];
      const exposure = Math.max(most, unitsOf(price, { ...worst, output: outputPastLimit(model, size) }));
      return { cap, most, exposure, likely: Math.max(1, unitsOf(price, likely)), isUntried };
    });
    const { cap, most } = hold.quote;
    const entry = this.#meter.open(most / UNITS_PER_USD);
    size.cap?.sent(cap, history);
    return {
      cap,
      holdsMoney: true,
      record: entry.record,
      settle(bill) {
        const reply = typeof bill === "object" ? bill : undefined;
        const isConfirmed = reply !== undefined && !reply.isGuess;
        const reported = reply ? unitsOf(reply.price ?? price, reply.tokens) : 0;
        const units = bill === "free" || isConfirmed ? reported : Math.max(most, reported);
        if (reply) {
          history.add(size, cap ?? size.maxOutput ?? Infinity, reply);
          size.cap?.accepted();
        }
        const usd = units / UNITS_PER_USD;
        entry.close(bill === "free" ? {} : { calls: 1, usd, unconfirmed_usd: isConfirmed ? undefined : usd });
        hold.settle(units);
      },
    };
  }

  /** A call that waits past midnight is charged to the new day. */
  async #hold<Q extends Quote>(unit: Unit, quote: (isScarce: boolean) => Q): Promise<Hold<Q>> {
    for (;;) {
      const ledgers = this.#ledgers(unit);
      const ids = Object.keys(ledgers);
      const isStale = (): boolean => Object.keys(this.#ledgers(unit)).join() !== ids.join();
      try {
        const hold = await this.#lease(ids).hold({
          limits: Object.values(ledgers),
          quote,
          signal: this.#signal,
        });
        if (!isStale()) return hold;
        hold.settle(0);
      } catch (error) {
        if (this.#signal.aborted || !isStale()) throw error;
      }
    }
  }

  #lease(ids: string[]): BudgetLease {
    return remembered(this.#leases, ids.join(), () => {
      const { store, clock, state, hasExited } = this.#options;
      const open = remembered(state.get(openLeases), ids.join(), () => ({
        lease: new BudgetLease({ store, clock, state, hasExited }, ids),
        sessions: 0,
      }));
      open.sessions++;
      return open.lease;
    });
  }

  #allowance(): Allowance {
    const { budget, clock } = this.#options;
    return typeof budget === "function" ? budget(clock.now()) : budget;
  }

  /** The limits on a call that starts now, by the ids of their ledgers. */
  #ledgers(unit: Unit): Ledgers {
    const { settings, clock, account } = this.#options;
    const { usd, maxCalls, owner = account } = this.#allowance();
    const limit = (most: number, code: string, message: string): SpendingLimit => ({
      limit: Math.round(most),
      refusal: () => new Refusal(code, message),
    });
    if (unit === "calls") {
      const message = `The ${maxCalls} calls allowed to models with no known price are used. Raise max_calls to continue, or give the price in EVALWEIR_PRICES.`;
      return { [ledgerIdOf(unit, owner)]: limit(maxCalls, "budget_exhausted", message) };
    }
    return {
      [ledgerIdOf(unit, owner)]: limit(
        usd * UNITS_PER_USD,
        "budget_exhausted",
        `The budget of $${usd} is spent. Raise budget_usd to continue; finished calls are not paid for again.`,
      ),
      [`day-${isoTime(clock.now()).slice(0, 10)}`]: limit(
        settings.dailyBudgetUsd * UNITS_PER_USD,
        "daily_budget_exhausted",
        `The daily budget of $${settings.dailyBudgetUsd} is spent. Raise EVALWEIR_DAILY_BUDGET_USD, or continue after midnight UTC.`,
      ),
    };
  }
}

/** The refusal of a `budget_usd` that could not limit this model. */
export function unpriced(model: string): Refusal {
  return new Refusal(
    "unknown_price",
    `budget_usd cannot limit ${model}, which has no known price. ${priceAdvice(model)} (0 if it is free), or set max_calls in place of budget_usd.`,
  );
}

function unitsOf(price: Price, tokens: Tokens): number {
  return Math.round(costOf(price, tokens) * UNITS_PER_USD);
}
