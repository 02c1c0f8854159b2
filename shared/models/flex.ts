/** The providers' flex service tier: half the price, for calls that may be slow or be shed. */
import type { Price } from "./budget/prices.ts";
import { HttpError, isInvalidRequest } from "./providers/http-error.ts";

/** Gemini sheds a call with 503, Groq with 498, and a call that queued too long ends with 408 or 504. */
const SHED_STATUSES = [408, 498, 503, 504];
/** OpenAI's code for a 429 that sheds a call. */
const NO_CAPACITY = /resource.unavailable/i;
const ABOUT_THE_TIER = /\bflex\b|service.?tier/i;

/** Cached input is not always discounted, so it keeps its price. */
export function flexPrice({ input, output, cached = input }: Price): Price {
  return { input: input / 2, output: output / 2, cached };
}

/** True if flex had no room for the call. A 429 that names a wait is a quota's, which the standard tier shares. */
export function wasShed(error: unknown): boolean {
  if (!(error instanceof HttpError)) return false;
  if (error.status !== 429) return SHED_STATUSES.includes(error.status);
  return NO_CAPACITY.test(error.body) || error.retryAfterMs(0) === undefined;
}

/** True if the model or the server has no flex tier. */
export function lacksFlex(error: unknown): boolean {
  return isInvalidRequest(error) && ABOUT_THE_TIER.test(error.body);
}
