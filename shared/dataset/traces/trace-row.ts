/** Makes the row of a trace. Files and live traffic both come through here. */
import { textOf } from "../../messages/message.ts";
import { loggedError } from "../../messages/readers/reader.ts";
import { answerOf, lastTurnOf, trajectoryCells } from "../../messages/turn.ts";
import { writeMessages } from "../../messages/write.ts";
import { type Cause, causeOf, RowFailure, unlessFailed } from "../../util/errors.ts";
import { type Cells, holdsBigint, parseVerbatim, stringifyExact } from "../../util/json.ts";
import { TRACE_ERROR } from "../rows/log.ts";
import { modelCalls } from "./model-calls.ts";
import { isHidden } from "./said.ts";
import { type Document, isRoot, type Span } from "./span.ts";
import { Trace } from "./trace.ts";
import { type Answering, answeringCall, promptText, withSteps } from "./turn.ts";

/**
 * `cells` is ready for `JSON.stringify`. A failed trace has a row too, with what is known of it: its cause is in the
 * cells, where it fails every metric that reads the answer.
 */
export type TraceRow =
  | { status: "no_model_call" }
  | { status: "row"; cells: Cells; spanId: string }
  | { status: "failed"; cells: Cells; spanId: string; failure: Cause };

/** Takes the spans of one trace, in any order and with repeats. `spanId` is the model call that answered. */
export function rowOfTrace(spans: readonly Span[]): TraceRow {
  const trace = new Trace(spans);
  const calls = modelCalls(trace);
  if (calls.length === 0 && !trace.lacksCall) return { status: "no_model_call" };

  const root = trace.spans.find(isRoot);
  const timed = root ? [root] : trace.spans.length > 0 ? trace.spans : spans;
  const start = timed.reduce((least, span) => Math.min(least, span.start), Infinity);
  const end = timed.reduce((most, span) => Math.max(most, span.end), 0);
  const cells: Cells = {
    id: spans[0]!.trace,
    timestamp: start > 0 ? new Date(start).toISOString() : undefined,
    conversation_id: root?.conversation ?? trace.spans.find((span) => span.conversation)?.conversation,
  };

  const answering = calls.length > 0 ? answeringCall(trace, calls) : undefined;
  let failure: Cause | undefined;
  try {
    if (!answering || trace.lacksCall)
      throw new RowFailure(
        "trace_incomplete",
        "the trace has the log records of a model call, but not its span",
      );
    addTurn(cells, trace, answering, root);
  } catch (error) {
    if (!(error instanceof RowFailure)) throw error;
    cells[TRACE_ERROR] = failure = causeOf(error);
  }
  addContext(cells, trace, answering?.call);
  cells.latency_in_seconds = start > 0 && end >= start ? Math.round((end - start) * 1e3) / 1e6 : undefined;
  cells.input_tokens = total(calls, "inputTokens");
  cells.output_tokens = total(calls, "outputTokens");
  cells.model_calls = calls.length;
  // The root's value wins, and then the answering call's.
  cells.attributes = {};
  for (const span of [...trace.spans, answering?.call, root])
    Object.assign(cells.attributes as Cells, span?.attributes);

  const spanId = (answering?.call ?? spans[0]!).id;
  return failure ? { status: "failed", cells, spanId, failure } : { status: "row", cells, spanId };
}

/** Throws a `RowFailure` if the turn has no answer, having added what came before it. */
function addTurn(cells: Cells, trace: Trace, answering: Answering, root: Span | undefined): void {
  const { call, agent } = answering;
  const error = call.error ?? agent?.error ?? root?.error;
  const sent = error === undefined ? trace.inputOf(call) : unlessFailed(() => trace.inputOf(call));
  const { prompt, history } = lastTurnOf(sent ?? []);
  // A model's prompt may be a template filled with passages, while the agent's is what the user wrote.
  const asked = agent && promptText(trace, agent);
  const wasEarlier = history.some(
    ({ role, parts }) => role === "user" && unlessFailed(() => textOf(parts)) === asked,
  );
  cells.prompt = (wasEarlier ? undefined : asked) ?? (prompt && unlessFailed(() => textOf(prompt.parts)));
  let known = sent;
  try {
    if (error !== undefined) throw loggedError(error);
    const reply = trace.outputOf(call);
    const { messages, steps } = withSteps(trace, answering, sent!, reply);
    // A reply that cannot be an answer is left to fail where it is read from the messages, as in any log.
    cells.response = jsonOf(unlessFailed(() => answerOf(lastTurnOf(reply).response)));
    cells.predicted_trajectory = jsonOf(trajectoryCells([...steps, ...reply]));
    known = [...messages, ...reply];
  } finally {
    cells.messages = known && writeMessages(known);
  }
}

/** The documents of every search, each once. A reranker's choice takes the place of what was found before it. */
function addContext(cells: Cells, trace: Trace, call: Span | undefined): void {
  let found: Document[] | undefined;
  let reranked: Document[] = [];
  for (const span of trace.spans) {
    const { kind, content, isCut } = span;
    if (kind !== "retrieval" && kind !== "rerank") continue;
    const owner = trace.ownerOf(span);
    // A retriever that combines or filters others has the last word.
    if (owner?.kind === "retrieval" && owner.content?.documents) continue;
    if (isCut) return;
    if (!content?.documents) continue;
    if (kind === "rerank") [found, reranked] = [[], reranked.concat(content.documents)];
    else for (const document of content.documents) (found ??= []).push(document);
    found ??= [];
  }
  if (!found) return;
  const documents = [...reranked, ...found];
  const texts = documents.some(({ text }) => isHidden(text)) ? call?.content?.documents : documents;
  cells.context = texts && [...new Set(texts.map(({ text }) => text))];
  if (documents.every(({ id }) => id !== undefined))
    cells.retrieved_ids = [...new Set(documents.map(({ id }) => id))];
}

/** Undefined if a call that succeeded has no count, since the sum of the others would be too low. */
function total(calls: Span[], count: "inputTokens" | "outputTokens"): number | undefined {
  const counted = calls.filter((call) => call.error === undefined || call[count] !== undefined);
  if (counted.length === 0 || counted.some((call) => call[count] === undefined)) return undefined;
  return counted.reduce((sum, call) => sum + call[count]!, 0);
}

/** A bigint becomes a token that `JSON.stringify` writes digit for digit. */
function jsonOf(value: unknown): unknown {
  return holdsBigint(value) ? parseVerbatim(stringifyExact(value)) : value;
}
