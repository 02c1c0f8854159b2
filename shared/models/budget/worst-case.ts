/** The most tokens that a call can be billed for, and the cap on a judge's reply that keeps that number low. */
import type { RowFailure } from "../../util/errors.ts";
import { isInvalidRequest } from "../providers/http-error.ts";
import type { Model } from "../providers/provider.ts";
import { BYTES_PER_TOKEN, type Tokens } from "./prices.ts";

/** What is known of a call's tokens before it is made. */
export interface CallSize {
  /** As `guessTokens` counts them. */
  input: number;
  /** The request's own limit on the reply. */
  maxOutput?: number;
  /** Set if the request has no limit and may be given one. */
  cap?: OutputCap;
}

/** What a model's replies to one kind of call have shown in this process. */
export class ReplyHistory {
  hasReplied = false;
  /** The longest recent reply, in tokens. */
  longest = 0;
  /** The longest reply that passed the limit of its request, as on a server that does not count thinking in it. */
  overrun = 0;
  /** The most input tokens that the server has added to a request's own. */
  addedInput = 0;
  /** The highest cap that the server is known to accept, if it has rejected one. */
  acceptedCap = Infinity;
  /** The server has left a reply's tokens unreported. Such a call is charged its cap, so the cap is kept low. */
  isUnmetered = false;
  /** The highest cost that a reply has reported, in US dollars. */
  highestUsd = 0;

  add(size: CallSize, limit: number, reply: { tokens: Tokens; isGuess?: boolean; usd?: number }): void {
    const { input, output } = reply.tokens;
    this.hasReplied = true;
    this.highestUsd = Math.max(this.highestUsd, reply.usd ?? 0);
    this.isUnmetered = reply.isGuess === true;
    this.longest = Math.max(output, this.longest * FADING);
    if (!reply.isGuess && output > limit + TEMPLATE_TOKENS) this.overrun = Math.max(this.overrun, output);
    this.addedInput = Math.max(this.addedInput, input - size.input * BYTES_PER_TOKEN);
  }
}

const FADING = 0.99;

/** Allows for the tokens that a server puts around the messages. */
const TEMPLATE_TOKENS = 32;
/** The longest reply that models give when the request sets no limit. */
const LONGEST_REPLY = { gemini3: 65_536, other: 131_072 };

/** The caps on a judge's reply, thinking included: while money is scarce, usually, and after a reply was cut off. */
const CAPS = { scarce: 512, usual: 8192, raised: 32_768 };
/** A cap leaves room for this many times the longest recent reply. */
const HEADROOM = 4;
const CAP_TOO_HIGH = /too (large|high|big)|at most|maximum|supported range|less than|exceed/i;

/** The cap for the attempts at one reply. It is no part of the cache key, as a reply that reaches it is never used. */
export class OutputCap {
  #isRaised = false;
  #highest = Infinity;
  #sent: number | undefined;
  #history: ReplyHistory | undefined;

  tokens({ hasReplied, isUnmetered, longest, acceptedCap }: ReplyHistory, isScarce: boolean): number {
    const least = (isScarce && hasReplied) || isUnmetered ? CAPS.scarce : CAPS.usual;
    const first = Math.min(acceptedCap, Math.max(least, Math.ceil(HEADROOM * longest)));
    return Math.min(CAPS.raised, this.#highest, this.#isRaised ? Infinity : first);
  }

  sent(tokens: number | undefined, history: ReplyHistory): void {
    [this.#sent, this.#history] = [tokens, history];
  }

  /** Tells the history of a cap that the server took after it had rejected a higher one. */
  accepted(): void {
    if (this.#sent === this.#highest) this.#history!.acceptedCap = this.#highest;
  }

  /** Returns true if the cap cut the reply off, and the next attempt gets more room. */
  raiseAfter(failure: RowFailure): boolean {
    const highest = Math.min(CAPS.raised, this.#highest);
    if (failure.code !== "truncated" || (this.#sent ?? Infinity) >= highest) return false;
    // Even if the server did not say how long the reply was, later calls must not start with a cap as low.
    this.#history!.longest = Math.max(this.#history!.longest, this.#sent!);
    return (this.#isRaised = true);
  }

  /** Returns true if the server rejected the cap as more than the model can write, and the next attempt asks less. */
  lowerAfter(error: unknown): boolean {
    if (!isInvalidRequest(error) || !this.#sent || this.#sent <= CAPS.scarce) return false;
    if (!/token/i.test(error.message) || !CAP_TOO_HIGH.test(error.message)) return false;
    this.#highest = 2 ** Math.ceil(Math.log2(this.#sent) - 1);
    return true;
  }
}

/**
 * The output that a call is allowed for if its server should ignore the request's limit, as some compatible servers do
 * for thinking. Google's and OpenAI's own count all of it.
 */
export function outputPastLimit({ name, server }: Model, size: CallSize): number {
  const mayIgnore = /^openai[:@]/.test(name) && !server?.address.startsWith("https://api.openai.com/");
  return mayIgnore && size.maxOutput !== 0 ? CAPS.raised : 0;
}

/** The US dollars that a call is allowed for if its server reports its own cost, which no request can limit. */
export function costAllowedFor({ highestUsd }: ReplyHistory): number {
  return HEADROOM * highestUsd;
}

/** `limit` is the one that the request will carry, if any. */
export function worstCase(
  model: Model,
  size: CallSize,
  limit: number | undefined,
  history: ReplyHistory,
): Tokens {
  // A token has at least one byte, so a request's bytes bound its tokens.
  const input = size.input * BYTES_PER_TOKEN + TEMPLATE_TOKENS + history.addedInput;
  // The user's own function has no limit to go by.
  if (!model.server) return { input, output: limit ?? Math.max(CAPS.usual, HEADROOM * history.longest) };
  if (limit !== undefined && history.overrun === 0) return { input, output: limit };
  const longest = /gemini-[23]\b/.test(model.name) ? LONGEST_REPLY.gemini3 : LONGEST_REPLY.other;
  return { input, output: Math.max(longest, limit ?? 0, history.overrun, history.longest) };
}
