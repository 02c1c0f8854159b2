/** A failed HTTP response, in one shape for all providers. */
import { z } from "zod";
import { SECOND } from "../../util/clock.ts";
import { parseOrUndefined } from "../../util/json.ts";

const errorBody = z.object({ error: z.object({ message: z.string() }) });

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

/** A `fetch` that throws `HttpError`. The SDKs' own errors lack the headers or the body, and retries need both. */
export async function fetchOrThrow(url: string | URL | Request, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init);
  if (!response.ok) throw new HttpError(response.status, response.headers, await response.text());
  return response;
}

function explanationIn(body: string): string {
  return errorBody.safeParse(parseOrUndefined(body)).data?.error.message ?? body;
}
