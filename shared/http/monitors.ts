/** The routes under `/v1/monitors`. */
import { Hono, type MiddlewareHandler } from "hono";
import { isGzip } from "../dataset/formats/unpack.ts";
import { ingest } from "../monitors/ingest/ingest.ts";
import { listMonitors, monitorView } from "../monitors/view.ts";
import { Evaluations } from "../service/evaluations.ts";
import { Refusal } from "../util/errors.ts";
import { MEGABYTE } from "../util/limits.ts";
import { otlpRoutes } from "./otlp.ts";

/** The most bytes of unanswered requests. Beyond it senders get a 429, except that a lone request is always taken. */
const MAX_WAITING_BYTES = 16 * MEGABYTE;
/** The memory that a request is assumed to use beside its body. */
const REQUEST_BYTES = 4096;

export function monitorRoutes({ runtime }: Evaluations): Hono {
  let waitingBytes = 0;
  const pushBack: MiddlewareHandler = async ({ req }, next) => {
    // A body of unknown length has been read already, to hold it to its limit.
    const bytes =
      REQUEST_BYTES + Number(req.header("content-length") ?? (await req.arrayBuffer()).byteLength);
    if (waitingBytes > 0 && waitingBytes + bytes > MAX_WAITING_BYTES)
      throw new Refusal("overloaded", "events are arriving faster than they can be taken; send these again");
    waitingBytes += bytes;
    await next().finally(() => (waitingBytes -= bytes));
  };
  return new Hono()
    .get("/v1/monitors", async (context) => context.json({ monitors: await listMonitors(runtime) }))
    .get("/v1/monitors/:name", async (context) => {
      const windows = context.req.query("windows");
      return context.json(
        await monitorView(runtime, context.req.param("name"), windows ? Number(windows) : undefined),
      );
    })
    .post("/v1/monitors/:name/*", pushBack)
    .post("/v1/monitors/:name/events", async (context) => {
      const body = new Uint8Array(await context.req.arrayBuffer());
      if (isGzip(body)) throw new Refusal("bad_request", "the body is gzip; send it unpacked");
      return context.json(await ingest(runtime, context.req.param("name"), body), 202);
    })
    .route("/", otlpRoutes(runtime));
}
