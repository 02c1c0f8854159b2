/** A page from elsewhere, open in the user's browser, can reach loopback. It must not spend or read through us. */
import type { MiddlewareHandler } from "hono";
import { Refusal } from "../util/errors.ts";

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
