/** The errors of the Vertex AI API, with statuses that its clients retry only where that can help. */
import type { Failed } from "../metrics/metric.ts";
import type { Log } from "../ports/backend.ts";
import { errorResponse } from "../service/error-response.ts";
import { Refusal } from "../util/errors.ts";
import { isTransient } from "./results.ts";

/**
 * A transient fault, answered with 503. EvalTask retries 503 for two minutes, and the newer client retries 409, 429
 * and 500 as well, so a permanent fault must have none of those.
 */
export class Unavailable extends Error {
  override readonly name = "Unavailable";
}

export function invalid(message: string): Refusal {
  return new Refusal("bad_request", message);
}

export function unimplemented(message: string): Refusal {
  return new Refusal("unimplemented", message);
}

export function errorOf({ code, detail }: Failed, where: string): Refusal | Unavailable {
  const message = `${where}: ${code}: ${detail}`;
  return isTransient(code) ? new Unavailable(message) : new Refusal(code, message);
}

export function vertexErrorResponse(error: unknown, log: Log): Response {
  if (!(error instanceof Unavailable)) return errorResponse(error, log);
  return Response.json(
    { error: { code: 503, message: error.message, status: "UNAVAILABLE" } },
    { status: 503 },
  );
}
