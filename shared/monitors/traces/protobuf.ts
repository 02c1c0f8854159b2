/** OTLP's binary encoding, to and from the values of its JSON encoding. Load it on first use. */
import protobuf from "protobufjs";
import { Refusal } from "../../util/errors.ts";

/** Decoded, an empty message takes fifty times its size. Real requests stay below this number at any allowed size. */
const MAX_FIELDS = 4_000_000;
/** The number of `AnyValue.bytesValue`. Every other field of bytes is an id. */
const BYTES_VALUE_FIELD = 7;

/** The fields of opentelemetry-proto 1.11 that are used here. All others are skipped. */
const { root } = protobuf.parse(`
  edition = "2023";
  option features.utf8_validation = NONE;

  message traces { repeated ResourceSpans resourceSpans = 1; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scopeSpans = 2; }
  message ScopeSpans { Scope scope = 1; repeated Span spans = 2; }
  message Span {
    bytes traceId = 1; bytes spanId = 2; bytes parentSpanId = 4; string name = 5; int32 kind = 6;
    fixed64 startTimeUnixNano = 7; fixed64 endTimeUnixNano = 8;
    repeated KeyValue attributes = 9; uint32 droppedAttributesCount = 10;
    repeated Event events = 11; SpanStatus status = 15; fixed32 flags = 16;
  }
  message Event { fixed64 timeUnixNano = 1; string name = 2; repeated KeyValue attributes = 3; }
  message SpanStatus { string message = 2; int32 code = 3; }

  message logs { repeated ResourceLogs resourceLogs = 1; }
  message ResourceLogs { Resource resource = 1; repeated ScopeLogs scopeLogs = 2; }
  message ScopeLogs { Scope scope = 1; repeated LogRecord logRecords = 2; }
  message LogRecord {
    fixed64 timeUnixNano = 1; int32 severityNumber = 2; AnyValue body = 5; repeated KeyValue attributes = 6;
    fixed32 flags = 8; bytes traceId = 9; bytes spanId = 10; fixed64 observedTimeUnixNano = 11; string eventName = 12;
  }

  message Resource { repeated KeyValue attributes = 1; }
  message Scope { string name = 1; string version = 2; }
  message KeyValue { string key = 1; AnyValue value = 2; }
  message AnyValue {
    string stringValue = 1; bool boolValue = 2; int64 intValue = 3; double doubleValue = 4;
    ArrayValue arrayValue = 5; KeyValueList kvlistValue = 6; bytes bytesValue = 7;
  }
  message ArrayValue { repeated AnyValue values = 1; }
  message KeyValueList { repeated KeyValue values = 1; }

  message response { PartialSuccess partialSuccess = 1; }
  message PartialSuccess { int64 rejectedSpans = 1; string errorMessage = 2; }
  message status { int32 code = 1; string message = 2; }
`);

// A decoded message inherits its fields' defaults. Without them, a field that was left out is undefined, as in JSON.
root.resolveAll();
for (const type of root.nestedArray as protobuf.Type[])
  for (const name of Object.keys(type.fields))
    (type.ctor.prototype as Record<string, unknown>)[name] = undefined;

/** An export request of either signal, the response to one, or a `google.rpc.Status`. */
export type MessageName = "traces" | "logs" | "response" | "status";

/** Reads scalars as JSON has them, which takes half the time of converting the decoded message. */
class JsonReader extends protobuf.BufferReader {
  #fields = 0;
  #tag = 0;

  override tag(): number {
    if (++this.#fields > MAX_FIELDS)
      throw new Refusal("too_large", `a request may have ${MAX_FIELDS} fields at most`);
    return (this.#tag = super.tag());
  }

  /** Only times have this type. A double is exact to a microsecond. */
  override fixed64(): never {
    return (this.fixed32() + this.fixed32() * 2 ** 32) as never;
  }

  override int64(): never {
    return (super.int64() as { toString(): string }).toString() as never;
  }

  /** OTLP's JSON has ids in hex, and all other bytes in protobuf's usual base64. */
  override bytes(): never {
    const length = this.uint32();
    this.skip(length);
    const encoding = this.#tag >>> 3 === BYTES_VALUE_FIELD ? "base64" : "hex";
    return (this.buf as Buffer).toString(encoding, this.pos - length, this.pos) as never;
  }
}

export function decode(name: MessageName, bytes: Buffer): object {
  return root.lookupType(name).decode(new JsonReader(bytes));
}

export function encode(name: MessageName, value: object): Uint8Array {
  const type = root.lookupType(name);
  const message = structuredClone(value);
  idsToBase64(message);
  return type.encode(type.fromObject(message)).finish();
}

type Items = Partial<Record<"traceId" | "spanId" | "parentSpanId", string>>[];
interface ExportRequest {
  resourceSpans?: { scopeSpans?: { spans?: Items }[] }[];
  resourceLogs?: { scopeLogs?: { logRecords?: Items }[] }[];
}

function idsToBase64(request: ExportRequest): void {
  const { resourceSpans = [], resourceLogs = [] } = request;
  const items = [
    ...resourceSpans.flatMap(({ scopeSpans = [] }) => scopeSpans.flatMap(({ spans = [] }) => spans)),
    ...resourceLogs.flatMap(({ scopeLogs = [] }) => scopeLogs.flatMap(({ logRecords = [] }) => logRecords)),
  ];
  for (const item of items) {
    for (const id of ["traceId", "spanId", "parentSpanId"] as const)
      if (item[id]) item[id] = Buffer.from(item[id], "hex").toString("base64");
  }
}
