import type { MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { Refusal } from "../util/errors.ts";
import { MEGABYTE } from "../util/limits.ts";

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
