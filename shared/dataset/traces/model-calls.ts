/** Finds a trace's model calls, each once, though several layers of instrumentation may have recorded it. */
import { isHidden } from "./said.ts";
import type { Span } from "./span.ts";
import type { Trace } from "./trace.ts";

/** Two spans of one call start together, so only this many earlier calls are compared. */
const NEIGHBOURS = 16;

/** By their start. An agent that ran elsewhere counts as one call, if the trace has no other. */
export function modelCalls(trace: Trace): Span[] {
  const spans = trace.spans.filter(({ kind }) => kind === "model");
  if (spans.length === 0)
    return trace.spans.filter((span) => span.kind === "agent" && isRemoteAgent(span)).slice(0, 1);

  const wrapperOf = (span: Span): Span | undefined => {
    const owner = trace.ownerOf(span);
    return owner?.kind === "model" ? owner : undefined;
  };
  const inner = Map.groupBy(spans, wrapperOf);
  // A wrapper, such as a framework's span around its client's, stands for the last of its attempts.
  const unwrap = (span: Span, depth: number): Span[] => {
    const attempts =
      depth < 8 ? withoutTwins((inner.get(span) ?? []).flatMap((one) => unwrap(one, depth + 1))) : [];
    const last = attempts.pop();
    if (!last) return [span];
    const hasOwnCounts = attempts.some((attempt) => attempt.inputTokens !== undefined);
    const counts = hasOwnCounts ? { inputTokens: last.inputTokens, outputTokens: last.outputTokens } : {};
    return [
      ...attempts,
      { ...merge(span, last), ...counts, start: attempts.length > 0 ? last.start : span.start },
    ];
  };
  const calls = (inner.get(undefined) ?? spans).flatMap((span) => unwrap(span, 0));
  return withoutTwins(calls.sort((a, b) => a.start - b.start));
}

function isRemoteAgent({ convention, content, inputTokens }: Span): boolean {
  return convention === "genai" && (content?.output ?? inputTokens) !== undefined;
}

function withoutTwins(spans: Span[]): Span[] {
  const calls: Span[] = [];
  for (const span of spans) {
    const from = Math.max(calls.length - NEIGHBOURS, 0);
    const place = calls.slice(from).findLastIndex((call) => areTwins(call, span));
    if (place < 0) calls.push(span);
    else calls[from + place] = merge(calls[from + place]!, span);
  }
  return calls;
}

/** Whether two spans side by side record one call. Some servers give every response the same id, so that is not enough. */
function areTwins(first: Span, second: Span): boolean {
  const overlap = Math.min(first.end, second.end) - second.start;
  if (overlap <= Math.min(first.end - first.start, second.end - second.start) / 2) return false;
  const [one, other] = [first.inputTokens, second.inputTokens];
  if (one !== undefined && other !== undefined && one !== other) return false;
  if (first.callId && second.callId) return first.callId === second.callId;
  return hasText(first) !== hasText(second) && !first.error === !second.error;
}

function hasText({ content }: Span): boolean {
  return !isHidden(content?.input);
}

function merge(outer: Span, inner: Span): Span {
  const [main, other] = hasText(outer) || !hasText(inner) ? [outer, inner] : [inner, outer];
  return {
    ...main,
    id: outer.id,
    parent: outer.parent,
    start: outer.start,
    end: Math.max(outer.end, inner.end),
    content: { ...main.content, output: main.content?.output ?? other.content?.output },
    error: main.error ?? (main.content?.output === undefined ? other.error : undefined),
    callId: main.callId ?? other.callId,
    inputTokens: main.inputTokens ?? other.inputTokens,
    outputTokens: main.outputTokens ?? other.outputTokens,
    attributes: { ...other.attributes, ...main.attributes },
  };
}
