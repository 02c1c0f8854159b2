/** What is kept of a span, or of a log record that holds a span's text. It is plain JSON. */

/** `guard` is a check or an evaluation, and `log` a log record. */
export type SpanKind = "model" | "tool" | "retrieval" | "rerank" | "guard" | "agent" | "other" | "log";

/** The attributes of such a span, and a model call inside it, belong to that step and not to the turn. */
export const STEP_KINDS: ReadonlySet<SpanKind> = new Set(["tool", "retrieval", "rerank", "guard"]);

export type Scalar = string | number | boolean;

export interface Span {
  /** The trace's id, in lower-case hex. */
  trace: string;
  /** A log record has the id of its span. */
  id: string;
  /** Absent on the trace's root, and on a log record. */
  parent?: string | undefined;
  kind: SpanKind;
  /** In milliseconds since 1970, with a fraction. */
  start: number;
  end: number;
  /** Tells apart log records that are alike in all else: how many such came before this one in its request. */
  repeat?: number | undefined;
  /** The convention that it follows, which says how to turn on the capture of text. */
  convention?: string | undefined;
  /** Set if the span failed. */
  error?: string | undefined;
  conversation?: string | undefined;
  /** A tool's name. */
  name?: string | undefined;
  /** The id of a tool call, or of a model's response. */
  callId?: string | undefined;
  inputTokens?: number | undefined;
  outputTokens?: number | undefined;
  /** Set if the SDK dropped attributes that may have been messages. */
  isCut?: true | undefined;
  /** What was said. Apart from this, only `error` and `attributes` can hold a user's text. */
  content?: Content | undefined;
  /** The short attributes of the span and its resource, to slice by. */
  attributes?: Record<string, Scalar> | undefined;
}

/** Messages are in any shape that `readMessages` knows, or its JSON text. */
export interface Content {
  system?: unknown;
  /** The messages sent, or a tool's arguments. */
  input?: unknown;
  /** The reply, or a tool's result. */
  output?: unknown;
  documents?: Document[] | undefined;
}

export interface Document {
  id?: string | undefined;
  text?: string | undefined;
}

/** The root usually ends last, so its arrival suggests that the trace is complete. */
export function isRoot(span: Span): boolean {
  return span.parent === undefined && span.kind !== "log";
}

/** Equal for two deliveries of one span or log record, within a trace. */
export function spanKey(span: Span): string {
  return span.kind === "log"
    ? `${span.id} ${span.start} ${span.repeat ?? 0} ${JSON.stringify(span.content)}`
    : span.id;
}
