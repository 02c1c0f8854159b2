/** Middleware that refuses oversized bodies, and requests from other sites. */
import type { MiddlewareHandler } from "hono";
import { Refusal } from "../util/errors.ts";
import { MEGABYTE } from "../util/limits.ts";

/** The names of this machine, with any port, since a tunnel may change it. */
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

/** Another site's page in the user's browser can reach loopback, and must not spend money or read results there. */
const fromOtherSite = (): Refusal =>
  new Refusal("forbidden", "pages of other sites may not call this service");

/**
 * The guard of the local server. A foreign `Host` means DNS rebinding: another site's name resolves to this machine.
 */
export const requireLoopback: MiddlewareHandler = ({ req }, next) => {
  const host = req.header("host") ?? "";
  if (!LOOPBACK.test(host))
    throw new Refusal("forbidden", "this server answers only as 127.0.0.1 or localhost");
  const origin = req.header("origin");
  if (origin !== undefined && origin !== `http://${host}`) throw fromOtherSite();
  return next();
};

/** The guard of the api function. It works behind a proxy that rewrites `Host`, such as `gcloud run services proxy`. */
export const refuseOtherSites: MiddlewareHandler = ({ req }, next) => {
  const changesThings = req.method !== "GET" && req.method !== "HEAD";
  if (changesThings && req.header("sec-fetch-site")?.endsWith("-site")) throw fromOtherSite();
  return next();
};

/** Cloud Run's limit, so that a request that works on a laptop works there too. */
export const MAX_BODY_BYTES = 32 * MEGABYTE;

export function bodyTooLarge(): Refusal {
  return new Refusal(
    "too_large",
    `a request may have ${MAX_BODY_BYTES / MEGABYTE} MB at most; send fewer rows, or name a file`,
  );
}

/** Refuses a body over the limit. In HTTP/1.1 a body has a length or is chunked; a request with neither has none. */
export const limitBody: MiddlewareHandler = async ({ req }, next) => {
  if (req.header("transfer-encoding") !== undefined) req.raw = await withCountedBody(req.raw);
  else if (Number(req.header("content-length") ?? 0) > MAX_BODY_BYTES) throw bodyTooLarge();
  return next();
};

/** Hono's own limit copies the request in a way that the platform's `Request`, which the api function keeps, rejects. */
async function withCountedBody(request: Request): Promise<Request> {
  if (!request.body) return request;
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  // Cancelling the stream would close the connection before the refusal is sent.
  for await (const chunk of request.body.values({ preventCancel: true })) {
    bytes += chunk.length;
    if (bytes > MAX_BODY_BYTES) throw bodyTooLarge();
    chunks.push(chunk);
  }
  const { url, method, headers, signal } = request;
  return new Request(url, { method, headers, signal, body: Buffer.concat(chunks) });
}
