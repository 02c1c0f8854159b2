/** A failed HTTP response, in one shape for all providers. */
import { z } from "zod";
import { SECOND } from "../../util/clock.ts";
import { parseOrUndefined } from "../../util/json.ts";

const errorBody = z.object({
  error: z.union([
    z.object({ message: z.string(), code: z.unknown().optional(), metadata: z.unknown().optional() }),
    z
      .string()
      .min(1)
      .transform((message) => ({ message, code: undefined, metadata: undefined })),
  ]),
});

export class HttpError extends Error {
  override readonly name = "HttpError";
  readonly status: number;
  readonly body: string;
  readonly #headers: Headers;

  constructor(status: number, headers: Headers, body: string) {
    super(`HTTP ${status} ${explanationIn(body)}`.trim());
    this.status = status;
    this.body = body;
    this.#headers = headers;
  }

  /** The delay before a retry that the server asked for, if it did. */
  retryAfterMs(now: number): number | undefined {
    const header = this.#headers.get("retry-after") ?? "";
    const hints = [
      Number.parseFloat(this.#headers.get("retry-after-ms") ?? ""),
      Number.parseFloat(header) * SECOND,
      Date.parse(header) - now,
      Number(/"retryDelay":\s*"([\d.]+)s"/.exec(this.body)?.[1]) * SECOND,
    ];
    return hints.find((ms) => ms >= 0);
  }
}

/** True if the server rejected the request's content, as it does an unknown parameter. */
export function isInvalidRequest(error: unknown): error is HttpError {
  return error instanceof HttpError && (error.status === 400 || error.status === 422);
}

/** An error that came with status 200. The model may have run, and been billed, before it. */
export class ErrorInReply extends HttpError {}

/**
 * The error in a body that came with status 200, if there is one. A gateway such as OpenRouter sends its status
 * before the model has answered, and then puts the real one in the error's `code`.
 */
export function errorInside(headers: Headers, body: string): HttpError | undefined {
  if (!body.includes('"error"')) return undefined;
  const reply = Object(parseOrUndefined(body));
  const error = (errorBody.safeParse(reply).data ?? errorBody.safeParse(reply.choices?.[0]).data)?.error;
  if (!error) return undefined;
  const code = Number(error.code);
  return new ErrorInReply(code >= 400 && code < 600 ? code : 502, headers, JSON.stringify({ error }));
}

function explanationIn(body: string): string {
  const error = errorBody.safeParse(parseOrUndefined(body)).data?.error;
  if (!error) return body;
  // OpenRouter's own message is often just "Provider returned error".
  const { raw } = Object(error.metadata);
  return typeof raw === "string" ? `${error.message}: ${explanationIn(raw)}` : error.message;
}
