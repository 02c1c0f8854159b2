/** Keeps a session's calls within the account's budget and the day's, or within `max_calls` if a model has no price. */
import { Refusal } from "../../util/errors.ts";
import type { SessionOptions } from "../settings.ts";
import { digest } from "../store.ts";
import { BudgetLease, type CostEstimate, type SpendingLimit } from "./lease.ts";
import { costOf, type Price, priceOf, type Tokens } from "./prices.ts";

/** Money is counted in integers, which add up exactly. */
const UNITS_PER_USD = 1e9;
/** Until this many replies have shown what a model's answers cost, each call reserves enough for a long reply. */
const WARM_UP_REPLIES = 8;
const LONG_REPLY_TOKENS = 8192;
const USUAL_REPLY_TOKENS = 256;

/** What is known of a call's tokens before it is made. */
export interface CallSize {
  input: number;
  maxOutput?: number;
}

export class Budget {
  readonly #options: SessionOptions;
  readonly #signal: AbortSignal;
  readonly #leases: { money?: BudgetLease; calls?: BudgetLease } = {};
  readonly #seen = new Map<
    string,
    { replies: number; output: number; longest: number; inputRatio: number }
  >();

  constructor(options: SessionOptions, signal: AbortSignal) {
    this.#options = options;
    this.#signal = signal;
  }

  get leases(): BudgetLease[] {
    return Object.values(this.#leases);
  }

  /** Waits until the call's cost is reserved. Call the returned function with the billed tokens, if any. */
  async reserve(model: string, size: CallSize): Promise<(billed?: Tokens) => void> {
    const price = priceOf(this.#options.settings, model);
    if (!price) {
      this.#leases.calls ??= this.#open([this.#maxCalls()]);
      const settle = await this.#leases.calls.reserve(() => ({ likely: 1, most: 1 }));
      return (billed) => settle(billed ? 1 : 0);
    }
    if (price.input + price.output === 0) return () => {};
    this.#leases.money ??= this.#open([this.#accountBudget(), this.#dailyBudget()]);
    const settle = await this.#leases.money.reserve(() => this.#estimate(model, price, size));
    return (billed) => {
      if (billed) this.#learn(model, size, billed);
      settle(billed ? unitsOf(price, billed) : 0);
    };
  }

  #estimate(model: string, price: Price, { input, maxOutput = Infinity }: CallSize): CostEstimate {
    const seen = this.#seen.get(model);
    const units = (inputTokens: number, output: number): number =>
      Math.max(1, unitsOf(price, { input: inputTokens, output: Math.min(output, maxOutput) }));
    const likelyInput = input * (seen?.inputRatio ?? 1);
    const caution = (seen?.replies ?? 0) < WARM_UP_REPLIES ? LONG_REPLY_TOKENS : 0;
    return {
      likely: units(likelyInput, seen ? seen.output / seen.replies : USUAL_REPLY_TOKENS),
      most: units(2 * likelyInput, Math.max(caution, 2 * (seen?.longest ?? 0))),
    };
  }

  #learn(model: string, size: CallSize, { input, output }: Tokens): void {
    const seen = this.#seen.get(model) ?? { replies: 0, output: 0, longest: 0, inputRatio: 0 };
    this.#seen.set(model, {
      replies: seen.replies + 1,
      output: seen.output + output,
      longest: Math.max(seen.longest, output),
      inputRatio: (seen.inputRatio * seen.replies + input / Math.max(1, size.input)) / (seen.replies + 1),
    });
  }

  #open(limits: SpendingLimit[]): BudgetLease {
    return new BudgetLease(this.#options, limits, this.#signal);
  }

  #accountBudget(): SpendingLimit {
    const { account, budget } = this.#options;
    const message = `The budget of $${budget.usd} is spent. Raise budget_usd to continue; finished calls are not paid for again.`;
    return {
      id: `usd-${digest(account)}`,
      limit: Math.round(budget.usd * UNITS_PER_USD),
      refusal: () => new Refusal("budget_exhausted", message),
    };
  }

  #dailyBudget(): SpendingLimit {
    const { settings, clock } = this.#options;
    const message = `The daily budget of $${settings.dailyBudgetUsd} is spent. Raise EVALWEIR_DAILY_BUDGET_USD, or continue after midnight UTC.`;
    return {
      id: `day-${new Date(clock.now()).toISOString().slice(0, 10)}`,
      limit: Math.round(settings.dailyBudgetUsd * UNITS_PER_USD),
      refusal: () => new Refusal("daily_budget_exhausted", message),
    };
  }

  #maxCalls(): SpendingLimit {
    const { account, budget } = this.#options;
    const message = `The ${budget.maxCalls} calls allowed to models with no known price are used. Raise max_calls to continue, or give the price in EVALWEIR_PRICES.`;
    return {
      id: `calls-${digest(account)}`,
      limit: budget.maxCalls,
      refusal: () => new Refusal("budget_exhausted", message),
    };
  }
}

function unitsOf(price: Price, tokens: Tokens): number {
  return Math.round(costOf(price, tokens) * UNITS_PER_USD);
}
