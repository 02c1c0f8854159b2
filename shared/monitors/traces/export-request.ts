/** Decodes the body of an OTLP export request, which is protobuf or JSON, and may be gzipped. */
import { gunzipSync } from "node:zlib";
import { isGzip } from "../../dataset/formats/unpack.ts";
import { isExportRequest } from "../../dataset/traces/otlp.ts";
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
  return /^application\/json\b/i.test(contentType ?? "") || isJsonLines(contentType) ? "json" : "protobuf";
}

export function isJsonLines(contentType: string | undefined): boolean {
  return /^application\/x-ndjson\b/i.test(contentType ?? "");
}

/** Goes by the first bytes and not by a header, since in the cloud the framework has unpacked the body already. */
export function gunzipBody(body: Uint8Array): Buffer {
  if (!isGzip(body)) return asBuffer(body);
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
  const bytes = gunzipBody(body);
  if (bytes.length === 0) return {};
  try {
    const request = protobuf ? protobuf.decode(signal, bytes) : parseOrUndefined(textOf(bytes));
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
      `the body is not an OTLP request of ${signal} in ${encoding}; check Content-Type, which for a file of requests is application/x-ndjson, and compress only with gzip`,
    );
  }
}

/** The requests in a Collector's file: one on each line, of any signal. A damaged line refuses all, since it may hold any trace's spans. */
export function decodeFile(body: Uint8Array): Cells[] {
  const text = textOf(gunzipBody(body));
  return Array.from(text.matchAll(/\S[^\n]*/g), ([line], i) => {
    const request = parseOrUndefined(line);
    if (isObject(request) && (isExportRequest(request) || Object.keys(request).length === 0)) return request;
    throw new Refusal(
      "bad_request",
      `request ${i + 1} of the file is not OTLP JSON on one line; send the file with curl's --data-binary, which keeps line ends`,
    );
  });
}

function textOf(bytes: Buffer): string {
  const text = bytes.toString();
  if (bytes.length > UNCOUNTED_BYTES) checkSize(text);
  return text;
}
