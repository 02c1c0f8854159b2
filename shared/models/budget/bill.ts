/** Says what a server may bill for one attempt, from the way that the attempt ended. */
import { Refusal, RowFailure } from "../../util/errors.ts";
import { neverConnected } from "../classify-error.ts";
import { ErrorInReply, HttpError } from "../providers/http-error.ts";
import type { Answer, Model } from "../providers/provider.ts";
import { costOf, guessTokens, type Price, type Tokens } from "./prices.ts";
import type { CallSize } from "./worst-case.ts";

/** A call that did not reach the model is `free`. One whose cost is `unknown` is charged its worst case. */
export type Bill = "free" | "unknown" | Reply;

interface Reply {
  /** If `isGuess`, they say how long the visible reply was, and not what it cost. */
  tokens: Tokens;
  isGuess?: boolean;
  /** The price that this call was billed at, if it is not the model's usual one. */
  price?: Price;
  /** What the server said that the call cost. */
  usd?: number;
}

/** A gateway that stopped waiting does not stop the model behind it. */
const GATEWAY_TIMEOUTS = [504, 524];

export function billOfAnswer(model: Model, size: CallSize, answer: Answer<unknown>): Bill {
  const { value, tokens, price, usd } = answer;
  if (usd !== undefined) return { tokens: tokens ?? { input: 0, output: 0 }, usd };
  const hasOutput = size.maxOutput !== 0 && !(value instanceof RowFailure);
  if (tokens && (!model.server || isPlausible(tokens, hasOutput))) return { tokens, price };
  // A reply that was cut off says nothing of its length.
  if (model.server && value instanceof RowFailure) return "unknown";
  const output = hasOutput ? guessTokens(JSON.stringify(value)) : 0;
  // The user's own function has no bill but the one that its price implies.
  return { tokens: { input: size.input, output }, isGuess: model.server !== undefined, price };
}

/** What a call cost in US dollars, if the server said so, or its tokens and its price are known. */
export function confirmedCost(bill: Bill, usual: Price | undefined): number | undefined {
  if (typeof bill !== "object") return undefined;
  return bill.usd ?? (usual && !bill.isGuess ? costOf(bill.price ?? usual, bill.tokens) : undefined);
}

export function billOfError(error: unknown): Bill {
  if (error instanceof ErrorInReply && error.status >= 500) return "unknown";
  if (error instanceof HttpError) return GATEWAY_TIMEOUTS.includes(error.status) ? "unknown" : "free";
  return error instanceof Refusal || neverConnected(error) ? "free" : "unknown";
}

/** Some servers send zeros, or other things than counts, where they have not counted. */
function isPlausible({ input, output, cached = 0 }: Tokens, hasOutput: boolean): boolean {
  const areCounts = [input, output, cached].every((count) => Number.isSafeInteger(count) && count >= 0);
  return areCounts && cached <= input && (hasOutput ? output : input + output) > 0;
}
