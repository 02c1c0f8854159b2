/** Turns an error into an HTTP response in the form of Google's APIs. */
import type { Log } from "../ports/backend.ts";
import { messageOf, Refusal } from "../util/errors.ts";

type Status = [http: number, name: string];

const INVALID: Status = [400, "INVALID_ARGUMENT"];
const STATUSES = new Map<string, Status>([
  ["forbidden", [403, "PERMISSION_DENIED"]],
  ["not_found", [404, "NOT_FOUND"]],
  ["conflict", [409, "ALREADY_EXISTS"]],
  ["too_large", [413, "INVALID_ARGUMENT"]],
  ["overloaded", [429, "RESOURCE_EXHAUSTED"]],
  ["internal", [500, "INTERNAL"]],
  ["unimplemented", [501, "UNIMPLEMENTED"]],
]);
const RETRY_AFTER_SECONDS = "1";

/** Only a `Refusal` is shown to the caller. Any other error is logged, and answered with a 500. */
export function errorResponse(error: unknown, log: Log): Response {
  if (!(error instanceof Refusal)) {
    log("ERROR", "request failed", { error: messageOf(error) });
    return errorResponse(new Refusal("internal", "the request failed; the server's log has the cause"), log);
  }
  const [code, status] = STATUSES.get(error.code) ?? INVALID;
  const info = {
    "@type": "type.googleapis.com/google.rpc.ErrorInfo",
    reason: error.code.toUpperCase(),
    domain: "evalweir",
  };
  return Response.json(
    { error: { code, message: error.message, status, details: [info] } },
    { status: code, headers: code === 429 ? { "retry-after": RETRY_AFTER_SECONDS } : {} },
  );
}
