/** Charges a session's calls to its budget and the day's, or to `max_calls` if a model has no price. */
import { isoTime } from "../../util/clock.ts";
import { Refusal } from "../../util/errors.ts";
import { remembered } from "../../util/process-state.ts";
import type { Model } from "../providers/provider.ts";
import type { Allowance, SessionOptions } from "../settings.ts";
import { ledgerIdOf } from "../store.ts";
import { type Bill, confirmedCost } from "./bill.ts";
import { BudgetLease, type Hold, type Quote, type SpendingLimit } from "./lease.ts";
import { costOf, type Price, priceAdvice, priceOf, type Tokens } from "./prices.ts";
import { SlowStart } from "./slow-start.ts";
import type { UsageMeter } from "./usage.ts";
import { type CallSize, costAllowedFor, outputPastLimit, ReplyHistory, worstCase } from "./worst-case.ts";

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
const slowStarts = (): Map<string, SlowStart> => new Map();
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
    if (price && price.input + price.output === 0) return this.#reserveNothing();
    if (!model.mayReportCost) return this.#reserve(model, size, price);
    const start = remembered(this.#options.state.get(slowStarts), model.name, () => new SlowStart());
    await start.enter(this.#signal);
    return besides(this.#reserve(model, size, price), (bill) => start.leave(typeof bill === "object"));
  }

  async #reserve(model: Model, size: CallSize, price: Price | undefined): Promise<Reservation> {
    if (price) return this.#reserveMoney(model, size, price);
    if (!model.isOwn && this.#allowance().needsPrices) throw unpriced(model.name);
    const hold = await this.#hold("calls", () => ({ likely: 1, most: 1 }));
    const money = model.mayReportCost ? this.#reserveMoney(model, size) : this.#reserveNothing();
    return besides(money, (bill) => hold.settle(bill === "free" ? 0 : 1));
  }

  /** Refuses to go on after a reply that does not say what it cost, if the budget would then limit nothing. */
  requireCost(model: Model, usd: number | undefined): void {
    if (usd === undefined && model.mayReportCost && this.#allowance().needsCosts) throw unpriced(model.name);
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

  #reserveNothing(): Reservation {
    const entry = this.#meter.open(0);
    return {
      cap: undefined,
      holdsMoney: false,
      record: entry.record,
      settle: (bill) => entry.close({ calls: bill === "free" ? 0 : 1, usd: confirmedCost(bill, undefined) }),
    };
  }

  /** Without a price, a call's worst case is the highest cost that a reply has reported. */
  async #reserveMoney(model: Model, size: CallSize, price?: Price): Promise<Reservation> {
    const kind = `${model.name} ${size.cap ? "capped" : size.maxOutput === 0 ? "embedding" : "other"}`;
    const history = remembered(this.#options.state.get(histories), kind, () => new ReplyHistory());
    const unitsAt = (tokens: Tokens, billed = price): number =>
      billed ? unitsOf(costOf(billed, tokens)) : 0;
    const hold = await this.#hold("usd", (isScarce) => {
      const cap = size.cap?.tokens(history, isScarce);
      const worst = worstCase(model, size, cap ?? size.maxOutput, history);
      const likely = { input: size.input, output: Math.min(USUAL_REPLY_TOKENS, worst.output) };
      const worstUnits = Math.max(unitsAt(worst), unitsOf(history.highestUsd));
      const [most, isUntried] = [Math.max(1, worstUnits), !history.hasReplied && worst.output > 0];
      const exposure = Math.max(
        most,
        unitsAt({ ...worst, output: outputPastLimit(model, size) }),
        unitsOf(costAllowedFor(history)),
      );
      return { cap, worstUnits, most, exposure, likely: Math.max(1, unitsAt(likely)), isUntried };
    });
    const { cap, worstUnits } = hold.quote;
    const entry = this.#meter.open(worstUnits / UNITS_PER_USD);
    size.cap?.sent(cap, history);
    return {
      cap,
      holdsMoney: worstUnits > 0,
      record: entry.record,
      settle(bill) {
        const reply = typeof bill === "object" ? bill : undefined;
        const confirmed = bill === "free" ? 0 : confirmedCost(bill, price);
        const guessed = reply ? unitsAt(reply.tokens, reply.price) : 0;
        const units = confirmed === undefined ? Math.max(worstUnits, guessed) : unitsOf(confirmed);
        if (reply) {
          history.add(size, cap ?? size.maxOutput ?? Infinity, reply);
          size.cap?.accepted();
        }
        const usd = units / UNITS_PER_USD;
        const unconfirmed_usd = confirmed === undefined ? usd : undefined;
        entry.close(bill === "free" ? {} : { calls: 1, usd, unconfirmed_usd });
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

/** Adds `settle` to a reservation's own. If the reservation is refused, it is called at once, as for a free attempt. */
async function besides(
  pending: Reservation | Promise<Reservation>,
  settle: (bill: Bill) => void,
): Promise<Reservation> {
  try {
    const reservation = await pending;
    return {
      ...reservation,
      settle(bill) {
        reservation.settle(bill);
        settle(bill);
      },
    };
  } catch (error) {
    settle("free");
    throw error;
  }
}

/** The refusal of a `budget_usd` that could not limit this model. */
export function unpriced(model: string): Refusal {
  const reporting = model.startsWith("http:") ? " have every reply give its cost_usd," : "";
  return new Refusal(
    "unknown_price",
    `budget_usd cannot limit ${model}, which has no known price. ${priceAdvice(model)} (0 if it is free),${reporting} or set max_calls in place of budget_usd.`,
  );
}

function unitsOf(usd: number): number {
  return Math.round(usd * UNITS_PER_USD);
}
