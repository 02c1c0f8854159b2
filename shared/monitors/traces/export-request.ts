/** Decodes the body of an OTLP export request, which is protobuf or JSON, and may be gzipped. */
import { gunzipSync } from "node:zlib";
import { asBuffer } from "../../util/bytes.ts";
import { Refusal } from "../../util/errors.ts";
import { type Cells, isObject, parseOrUndefined } from "../../util/json.ts";
import { MEGABYTE } from "../../util/limits.ts";
import { checkSize } from "../ingest/read-events.ts";

const MAX_UNPACKED_BYTES = 32 * MEGABYTE;
/** A smaller body cannot have too many objects. */
const UNCOUNTED_BYTES = 4 * MEGABYTE;

export type Signal = "traces" | "logs";
export type Encoding = "protobuf" | "json";

export function encodingOf(contentType: string | undefined): Encoding {
  return /^application\/json\b/i.test(contentType ?? "") ? "json" : "protobuf";
}

/** Goes by the first bytes and not by a header, since in the cloud the framework has unpacked the body already. */
export function unpack(body: Uint8Array): Buffer {
  if (body[0] !== 0x1f || body[1] !== 0x8b) return asBuffer(body);
  try {
    return gunzipSync(body, { maxOutputLength: MAX_UNPACKED_BYTES });
  } catch (error) {
    if (!(error instanceof RangeError)) throw new Refusal("bad_request", "the body's gzip is damaged");
    throw new Refusal(
      "too_large",
      `a request may have ${MAX_UNPACKED_BYTES / MEGABYTE} MB at most, unpacked`,
    );
  }
}

/** The request in its JSON form. */
export async function decodeRequest(body: Uint8Array, signal: Signal, encoding: Encoding): Promise<Cells> {
  const protobuf = encoding === "protobuf" && (await import("./protobuf.ts"));
  const bytes = unpack(body);
  if (bytes.length === 0) return {};
  try {
    const request = protobuf ? protobuf.decode(signal, bytes) : parseRequest(bytes);
    const list = signal === "traces" ? "resourceSpans" : "resourceLogs";
    // Unknown fields must be ignored, but a body with no others is something else, and would vanish without a word.
    const isRequest = (cells: Cells): boolean =>
      protobuf
        ? Array.isArray(cells[list]) && cells[list].length > 0
        : Array.isArray(cells[list]) || Object.keys(cells).length === 0;
    if (isObject(request) && isRequest(request)) return request;
    throw new SyntaxError(`there is no ${list}`);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal(
      "bad_request",
      `the body is not an OTLP request of ${signal} in ${encoding}; check Content-Type, and compress only with gzip`,
    );
  }
}

function parseRequest(bytes: Buffer): unknown {
  const text = bytes.toString();
  if (bytes.length > UNCOUNTED_BYTES) checkSize(text);
  return parseOrUndefined(text);
}
