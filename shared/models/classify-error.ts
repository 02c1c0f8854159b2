/** Decides whether an error from a model call is transient, fails the row or stops the run. */
import { messageOf, Refusal, RowFailure } from "../util/errors.ts";
import { HttpError } from "./providers/http-error.ts";
import { type Model, prefixHint } from "./providers/provider.ts";

export interface ClassifiedError {
  /** What to throw once all attempts have failed. */
  error: RowFailure | Refusal;
  attempts: number;
}

/**
 * Signs of a cause in an error body. `code` matches a whole JSON string and is reliable. `words` is not, because
 * some servers quote the row's own text when they reject it.
 */
const BAD_KEY = {
  code: /"API_KEY_INVALID"/,
  words: /API[_ ]key[_ ](not valid|invalid|expired)|incorrect API key/i,
};
const NO_SUCH_MODEL = {
  code: /"model_not_found"/,
  words: /model_not_found|invalid model|unexpected model name/i,
};
const FILTERED = /content_filter|content_policy|invalid_prompt/i;
/** OpenRouter answers 403 for one input that its moderation or a guardrail stopped. */
const FLAGGED = /flagged|moderation|guardrail/i;
const EXHAUSTED_QUOTA = /insufficient_quota|"quotaId":\s*"[^"]*PerDay/;
const REQUEST_TOO_LARGE = /request too large/i;
const CANNOT_CONNECT =
  /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UNREACH|CONNECT_TIMEOUT|CERT|SSL|TLS|SIGNATURE|bad port/;
const PROXY_REFUSED = /^Proxy (response|Authentication)/;
/** Besides 5xx. Gemini answers 499 when it cancels a call under load. */
const TRANSIENT_STATUSES = [408, 409, 499];

/**
 * True for a 429 that goes away with waiting, as opposed to a spent quota or a request that is too large. A 402 that
 * names a time to wait counts too: OpenRouter sends it while calls in flight hold the account's credit.
 */
export function isRateLimit(error: unknown): error is HttpError {
  return (
    error instanceof HttpError &&
    (error.status === 429 || (error.status === 402 && error.retryAfterMs(0) !== undefined)) &&
    !EXHAUSTED_QUOTA.test(error.body) &&
    !REQUEST_TOO_LARGE.test(error.body)
  );
}

export function quotaExhausted(model: Model, error: HttpError): Refusal {
  return new Refusal(
    "quota_exhausted",
    `The quota of ${model.name} is used up and is not coming back soon (${safeExcerpt(model, error.message)}). Retry the run when it has, or raise the quota.`,
  );
}

/** For any error but a rate limit. `hasAnswered` says whether this model has answered an earlier call. */
export function classifyError(model: Model, error: unknown, hasAnswered: boolean): ClassifiedError {
  if (error instanceof Refusal || error instanceof RowFailure) return { error, attempts: 1 };
  if (error instanceof HttpError) {
    if (error.status >= 500 || TRANSIENT_STATUSES.includes(error.status))
      return { error: new RowFailure("server_error", withAdvice(model, error)), attempts: 5 };
    return { error: rejectionOf(model, error, hasAnswered), attempts: 1 };
  }
  const cause = rootCause(error);
  const detail = safeExcerpt(model, messageOf(cause) || String(cause.code));
  if (model.server && neverConnected(error)) {
    const { address, advice } = model.server;
    const message = `${model.name} cannot be reached at ${address} (${detail}). ${advice.address}`;
    // A server that has answered before is probably restarting.
    return { error: new Refusal("unreachable", message), attempts: hasAnswered ? 8 : 3 };
  }
  return { error: new RowFailure("server_error", detail), attempts: 5 };
}

/** True if the request cannot have reached the server. */
export function neverConnected(error: unknown): boolean {
  const cause = rootCause(error);
  return CANNOT_CONNECT.test(cause.code ?? messageOf(cause)) || PROXY_REFUSED.test(messageOf(cause));
}

function rejectionOf(model: Model, error: HttpError, hasAnswered: boolean): RowFailure | Refusal {
  const { status, body } = error;
  const detail = safeExcerpt(model, error.message);
  const { address, advice } = model.server ?? {};
  // Once the model has answered, its name and key are known to be good, so only an error code stops the run.
  const says = ({ code, words }: typeof BAD_KEY): boolean =>
    code.test(body) || (!hasAnswered && words.test(body));
  if (FILTERED.test(body) || (status === 403 && FLAGGED.test(body))) return new RowFailure("blocked", detail);
  // The user's own server may say these of one row, as for an unknown customer.
  if (model.isOwn && hasAnswered && (status === 403 || status === 404))
    return new RowFailure("bad_request", detail);
  if (status === 404 || status === 405 || says(NO_SUCH_MODEL)) {
    return new Refusal(
      "unknown_model",
      `${prefixHint(model.name)}${address} does not serve ${model.name} (${detail}). Check the name. ${advice?.address}`,
    );
  }
  if (status === 401 || status === 403 || says(BAD_KEY)) {
    // Servers quote parts of a key that they reject. A 403 says which permission is missing.
    const reason = status === 403 ? detail : `HTTP ${status}`;
    return new Refusal(
      "bad_credentials",
      `The credentials for ${model.name} are missing or were rejected (${reason}). ${advice?.credentials}`,
    );
  }
  if (status === 402 || EXHAUSTED_QUOTA.test(body)) return quotaExhausted(model, error);
  return new RowFailure("bad_request", withAdvice(model, error));
}

function withAdvice(model: Model, { message, body }: HttpError): string {
  const advice = model.server?.advice.forError?.(body);
  return safeExcerpt(model, message) + (advice ? ` (${advice})` : "");
}

function rootCause(error: unknown): Partial<NodeJS.ErrnoException> {
  return error instanceof Error && error.cause ? rootCause(error.cause) : Object(error);
}

/** Shortens a server's message and hides the key. A very short key is a placeholder for a local server, and stays. */
function safeExcerpt({ server }: Model, text: string): string {
  const safe = server?.key && server.key.length >= 8 ? text.replaceAll(server.key, "[key]") : text;
  return safe.replaceAll(/\s+/g, " ").slice(0, 300);
}
