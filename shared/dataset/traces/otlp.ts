/** Reads an OTLP export request, in its JSON form, into the spans and log records that a row is made of. */
import { type Cells, isObject } from "../../util/json.ts";
import { EXCERPT_LENGTH } from "../../util/limits.ts";
import { type Attributes, attributesOf, objectsIn, textIn, valueOf } from "./attributes.ts";
import type { Convention } from "./conventions/convention.ts";
import { eventContent, genai } from "./conventions/genai.ts";
import { CONVENTIONS } from "./conventions/index.ts";
import { metadataOf, sliceAttributes } from "./slice-attributes.ts";
import { type Content, type Span, spanKey, type SpanKind, STEP_KINDS } from "./span.ts";

export interface ReadRequest {
  spans: Span[];
  /** The number of spans without a valid trace id and span id. */
  rejected: number;
}

const CONVERSATION_KEYS = [
  "gen_ai.conversation.id",
  "session.id",
  "gcp.vertex.agent.session_id",
  ...["ai.settings.context", "ai.telemetry.metadata", "traceloop.association.properties"].flatMap((prefix) =>
    ["sessionId", "session_id", "conversationId", "conversation_id", "thread_id"].map(
      (key) => `${prefix}.${key}`,
    ),
  ),
];
const INPUT_TOKEN_KEYS = [
  "gen_ai.usage.input_tokens",
  "gen_ai.usage.prompt_tokens",
  "llm.token_count.prompt",
  "llm.usage.prompt_tokens",
  "ai.usage.inputTokens",
  "ai.usage.promptTokens",
];
const OUTPUT_TOKEN_KEYS = [
  "gen_ai.usage.output_tokens",
  "gen_ai.usage.completion_tokens",
  "llm.token_count.completion",
  "llm.usage.completion_tokens",
  "ai.usage.outputTokens",
  "ai.usage.completionTokens",
];

/** The kinds of span that call another service, such as a database. */
const OUTGOING = new Set<unknown>([3, 4, "SPAN_KIND_CLIENT", "SPAN_KIND_PRODUCER"]);
const FAILED = new Set<unknown>([2, "STATUS_CODE_ERROR"]);

export function isExportRequest({ resourceSpans, resourceLogs, resourceMetrics }: Cells): boolean {
  return Array.isArray(resourceSpans ?? resourceLogs ?? resourceMetrics);
}

/**
 * Takes a request of traces or of logs. Ids may be hex or base64, and times text or numbers. Left out are outgoing
 * calls that have nothing to do with a model, and log records that hold no message. Never throws.
 */
export function spansOf(request: unknown): ReadRequest {
  const read: ReadRequest = { spans: [], rejected: 0 };
  if (!isObject(request)) return read;
  for (const { resource, scopeSpans } of objectsIn(request.resourceSpans)) {
    const shared = attributesOf(isObject(resource) ? resource.attributes : undefined);
    for (const { spans } of objectsIn(scopeSpans))
      for (const given of objectsIn(spans)) {
        const [trace, id] = [hexId(given.traceId, 32), hexId(given.spanId, 16)];
        if (!trace || !id) read.rejected++;
        const span = trace && id && readSpan(given, trace, id, shared);
        if (span) read.spans.push(span);
      }
  }
  const seen = new Map<string, number>();
  for (const { scopeLogs } of objectsIn(request.resourceLogs))
    for (const { logRecords } of objectsIn(scopeLogs))
      for (const given of objectsIn(logRecords)) {
        const record = readRecord(given);
        if (!record) continue;
        const key = record.trace + spanKey(record);
        record.repeat = seen.get(key);
        seen.set(key, (record.repeat ?? 0) + 1);
        read.spans.push(record);
      }
  return read;
}

function readSpan(given: Cells, trace: string, id: string, resource: Attributes): Span | undefined {
  const attributes = attributesOf(given.attributes);
  const parent = hexId(given.parentSpanId, 16);
  const conversation = textIn(attributes, ...CONVERSATION_KEYS);
  const [convention, kind] = classify(attributes, typeof given.name === "string" ? given.name : "");
  if (!convention && parent && !conversation && OUTGOING.has(given.kind)) return undefined;

  const events = objectsIn(given.events);
  const span: Span = {
    trace,
    id,
    parent,
    kind,
    start: milliseconds(given.startTimeUnixNano),
    end: milliseconds(given.endTimeUnixNano),
    error: errorOf(given.status, attributes, events),
    conversation,
  };
  if (!STEP_KINDS.has(kind))
    span.attributes =
      parent && kind !== "model"
        ? sliceAttributes(attributes)
        : sliceAttributes(resource, attributes, metadataOf(attributes));
  if (!convention || kind === "other" || kind === "guard") return span;

  const content = convention.contentOf(attributes, kind);
  if (convention.isFlattened && Number(given.droppedAttributesCount) > 0) span.isCut = true;
  if (convention !== genai) fillIn(content, genai.contentOf(attributes, kind));
  if (events.length > 0) fillIn(content, joinContents(events.map(contentOfEvent)));
  if (!isEmpty(content)) span.content = content;
  span.convention = convention.name;
  if (kind === "tool") {
    span.name = textIn(
      attributes,
      "gen_ai.tool.name",
      "tool.name",
      "ai.toolCall.name",
      "traceloop.entity.name",
    );
    span.name ??= typeof given.name === "string" ? given.name.replace(/^execute_tool /, "") : undefined;
    span.callId = textIn(attributes, "gen_ai.tool.call.id", "ai.toolCall.id", "tool.id");
  } else {
    span.callId = textIn(attributes, "gen_ai.response.id");
    span.inputTokens = countIn(attributes, INPUT_TOKEN_KEYS);
    span.outputTokens = countIn(attributes, OUTPUT_TOKEN_KEYS);
  }
  return span;
}

function classify(attributes: Attributes, name: string): [Convention | undefined, SpanKind] {
  for (const convention of CONVENTIONS) {
    const kind = convention.kindOf(attributes, name);
    if (kind) return [convention, kind];
  }
  return [undefined, "other"];
}

function readRecord(given: Cells): Span | undefined {
  const [trace, id] = [hexId(given.traceId, 32), hexId(given.spanId, 16)];
  if (!trace || !id) return undefined;
  const attributes = attributesOf(given.attributes);
  const name = given.eventName || attributes.get("event.name");
  const content = typeof name === "string" ? eventContent(name, attributes, valueOf(given.body)) : undefined;
  if (!content || isEmpty(content)) return undefined;
  const time = milliseconds(given.timeUnixNano) || milliseconds(given.observedTimeUnixNano);
  return { trace, id, kind: "log", start: time, end: time, content };
}

function contentOfEvent({ name, attributes }: Cells): Content | undefined {
  return typeof name === "string" ? eventContent(name, attributesOf(attributes), undefined) : undefined;
}

/** The content of a span's events, which are in order. Each holds one message, or all of them. */
export function joinContents(contents: (Content | undefined)[]): Content {
  const joined: Content = {};
  const messages: unknown[] = [];
  for (const content of contents) {
    if (Array.isArray(content?.input)) for (const message of content.input) messages.push(message);
    fillIn(joined, content);
  }
  if (messages.length > 0) joined.input = messages;
  return joined;
}

export function fillIn(content: Content, other: Content | undefined): void {
  content.system ??= other?.system;
  content.input ??= other?.input;
  content.output ??= other?.output;
  content.documents ??= other?.documents;
}

function isEmpty({ system, input, output, documents }: Content): boolean {
  return (system ?? input ?? output ?? documents) === undefined;
}

function errorOf(status: unknown, attributes: Attributes, events: Cells[]): string | undefined {
  const type = textIn(attributes, "error.type");
  const { code, message } = isObject(status) ? status : ({} as Cells);
  if (!FAILED.has(code) && type === undefined) return undefined;
  const thrown = attributesOf(events.findLast(({ name }) => name === "exception")?.attributes);
  const cause =
    (typeof message === "string" && message) || textIn(thrown, "exception.message") || type || "an error";
  return cause.split("Traceback (most", 1)[0]!.slice(0, EXCERPT_LENGTH).toWellFormed() || "an error";
}

function countIn(attributes: Attributes, keys: string[]): number | undefined {
  const count = Number(textIn(attributes, ...keys));
  return count >= 0 && Number.isFinite(count) ? count : undefined;
}

function milliseconds(nanoseconds: unknown): number {
  const time = typeof nanoseconds === "object" ? 0 : Number(nanoseconds) / 1e6;
  // OTLP's times have 64 bits.
  return time > 0 && time < 2 ** 64 / 1e6 ? time : 0;
}

/** OTLP writes ids in hex, and protobuf's own JSON in base64. An id of zeros is none. */
function hexId(id: unknown, digits: number): string | undefined {
  if (typeof id !== "string") return undefined;
  const hex =
    id.length === digits
      ? id.toLowerCase()
      : id.endsWith("=")
        ? Buffer.from(id, "base64").toString("hex")
        : "";
  return hex.length === digits && /^0*[1-9a-f][\da-f]*$/.test(hex) ? hex : undefined;
}
