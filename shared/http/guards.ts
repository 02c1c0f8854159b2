/** A page from elsewhere, open in the user's browser, can reach loopback. It must not spend or read through us. */
import type { MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { Refusal } from "../util/errors.ts";
import { MEGABYTE } from "../util/limits.ts";

/** With any port, since a tunnel may change it. */
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

const fromOtherSite = (): Refusal =>
  new Refusal("forbidden", "pages of other sites may not call this service");

/** For the local server. A foreign `Host` is another site's name that was made to resolve to this machine. */
export const requireLoopback: MiddlewareHandler = ({ req }, next) => {
  const host = req.header("host") ?? "";
  if (!LOOPBACK.test(host))
    throw new Refusal("forbidden", "this server answers only as 127.0.0.1 or localhost");
  const origin = req.header("origin");
  if (origin !== undefined && origin !== `http://${host}`) throw fromOtherSite();
  return next();
};

/** Holds behind a proxy that signs requests and rewrites `Host`, as `gcloud run services proxy` does. */
export const refuseOtherSites: MiddlewareHandler = ({ req }, next) => {
  const changesThings = req.method !== "GET" && req.method !== "HEAD";
  if (changesThings && req.header("sec-fetch-site")?.endsWith("-site")) throw fromOtherSite();
  return next();
};

/** What Cloud Run lets through, so that a request that works on a laptop works there too. */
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
  if (length === undefined) return countWhileReading(context, next);
  if (Number(length) > MAX_BODY_BYTES) throw bodyTooLarge();
  return next();
};
