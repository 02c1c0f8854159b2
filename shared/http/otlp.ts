/** OTLP/HTTP under `/v1/monitors/NAME`, with the answers that the protocol prescribes. */
import { type Context, Hono } from "hono";
import {
  decodeFile,
  decodeRequest,
  encodingOf,
  isJsonLines,
  type Signal,
} from "../monitors/traces/export-request.ts";
import { receiveSpans } from "../monitors/traces/receive.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { GRPC } from "../util/grpc.ts";
import type { Cells } from "../util/json.ts";

const PATH = /^\/v1\/monitors\/[^/]+\/v1\/\w+$/;
const NO_IDS = "a span must have a trace id of 16 bytes and a span id of 8, not all zeros";
const CODES = new Map([
  [403, GRPC.permissionDenied],
  [404, GRPC.notFound],
  [429, GRPC.resourceExhausted],
  [503, GRPC.unavailable],
]);

export const isOtlp = ({ req }: Context): boolean => req.method === "POST" && PATH.test(req.path);

/** Metrics are taken and dropped. An SDK sends them to the same endpoint, and would log an error for each refusal. */
export function otlpRoutes(runtime: Runtime): Hono {
  const receive = (signal: Signal) => async (context: Context) => {
    const body = new Uint8Array(await context.req.arrayBuffer());
    const type = context.req.header("content-type");
    const decode = async (): Promise<Cells[]> =>
      isJsonLines(type) ? decodeFile(body) : [await decodeRequest(body, signal, encodingOf(type))];
    const rejected = await receiveSpans(runtime, context.req.param("name")!, decode);
    const partialSuccess = { rejectedSpans: String(rejected), errorMessage: NO_IDS };
    return reply(context, "response", rejected > 0 ? { partialSuccess } : {});
  };
  return new Hono()
    .post("/v1/monitors/:name/v1/traces", receive("traces"))
    .post("/v1/monitors/:name/v1/logs", receive("logs"))
    .post("/v1/monitors/:name/v1/metrics", async (context) => {
      await context.req.arrayBuffer();
      return reply(context, "response", {});
    });
}

/** Restates an error response as a `google.rpc.Status`. An exporter retries a 503, but not a 500. */
export async function otlpError(context: Context, response: Response): Promise<Response> {
  const { error } = (await response.json()) as { error: { message: string } };
  const isFault = response.status === 500;
  const status = isFault ? 503 : response.status;
  const code = CODES.get(status) ?? GRPC.invalidArgument;
  const headers = isFault || status === 429 ? { "retry-after": "1" } : undefined;
  return reply(context, "status", { code, message: error.message }, status, headers);
}

/** In the encoding of the request. */
async function reply(
  { req }: Context,
  name: "response" | "status",
  message: object,
  status = 200,
  headers: Record<string, string> = {},
): Promise<Response> {
  if (encodingOf(req.header("content-type")) === "json") return Response.json(message, { status, headers });
  const { encode } = await import("../monitors/traces/protobuf.ts");
  return new Response(encode(name, message) as Uint8Array<ArrayBuffer>, {
    status,
    headers: { ...headers, "content-type": "application/x-protobuf" },
  });
}
