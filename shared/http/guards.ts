/** Middleware that refuses oversized bodies, and requests from other sites. */
import type { MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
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

const countWhileReading = bodyLimit({
  maxSize: MAX_BODY_BYTES,
  onError() {
    throw bodyTooLarge();
  },
});

/** Hono's limit opens every body as a web stream, which is slow, so it gets only those of unknown length. */
export const limitBody: MiddlewareHandler = (context, next) => {
  const length = context.req.header("content-length");
  // A DELETE comes with neither header, and so with no body to count.
  if (context.req.method === "DELETE" && !length && !context.req.header("transfer-encoding")) return next();
  if (length === undefined) return countWhileReading(context, next);
  if (Number(length) > MAX_BODY_BYTES) throw bodyTooLarge();
  return next();
};
