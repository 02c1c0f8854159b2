/** Completes a turn's steps with the tool calls that only earlier model calls, or the tools' own spans, recorded. */
import { pairResults } from "../../messages/calls.ts";
import { callsIn, type Message, type ToolCall, type ToolResult } from "../../messages/message.ts";
import { call, freeformCall, result } from "../../messages/readers/reader.ts";
import { argumentsText } from "../../messages/transcript.ts";
import { isObject, parseExact, parseOrUndefined } from "../../util/json.ts";
import { isHidden, notCaptured } from "./said.ts";
import type { Span } from "./span.ts";

/** A call, and when a model asked for it or a tool ran it. */
export interface TimedCall {
  call: ToolCall;
  time: number;
}

type Key = (call: ToolCall) => string | undefined;
const byId: Key = ({ id, name }) => id && `${name} ${id}`;
const byInput: Key = (made) => `${made.name} ${argumentsText(made)}`;
const byName: Key = ({ name }) => name;

/**
 * `steps` and `reply` are what the last model call saw and said. They hold every call of the turn, unless agents
 * handed over to each other or the application called tools itself. `asked` are the earlier replies' calls.
 */
export function completeSteps(
  steps: Message[],
  reply: Message[],
  asked: TimedCall[],
  tools: Span[],
): Message[] {
  if (asked.length + tools.length === 0) return steps;
  const seen = callsIn(steps);
  const times = new Map<ToolCall, number>();
  const askedFor = match(asked, seen, [byInput, byId]);
  for (const one of asked) times.set(askedFor.get(one) ?? one.call, one.time);
  const missing = asked.filter((one) => !askedFor.has(one)).map((one) => one.call);

  const runs = withoutRepeats(tools).map((span) => ({ span, call: callOf(span) }));
  const ranFor = match(
    runs,
    [...missing, ...seen, ...callsIn(reply)],
    [byId, byInput, byName, ({ id }) => id],
  );
  const results = pairResults(steps);
  const spans = new Map<ToolCall, Span>();
  for (const run of runs) {
    const made = ranFor.get(run) ?? run.call;
    spans.set(made, run.span);
    if (!times.has(made)) times.set(made, run.span.start);
    const returned = results.get(made);
    if (returned && resultOf(run.span, made)?.isError) returned.isError = true;
    if (ranFor.has(run)) continue;
    if (isHidden(run.span.content?.input) && isHidden(run.span.content?.output) && !run.span.error)
      throw notCaptured(run.span, `the arguments of the tool ${made.name}`);
    missing.push(made);
  }

  missing.sort((a, b) => times.get(a)! - times.get(b)!).reverse();
  const complete: Message[] = [];
  const addUntil = (time: number): void => {
    while (missing.length > 0 && times.get(missing.at(-1)!)! <= time) {
      const made = missing.pop()!;
      const returned = spans.has(made) ? resultOf(spans.get(made)!, made) : undefined;
      complete.push({ role: "assistant", parts: [made] });
      if (returned) complete.push({ role: "tool", parts: [returned] });
    }
  };
  for (const message of steps) {
    const [first] = callsIn([message]);
    if (first) addUntil(times.get(first) ?? 0);
    complete.push(message);
  }
  addUntil(Infinity);
  return complete;
}

/** Two layers of instrumentation may each record a tool's run. Ids are reused, so the spans must also overlap. */
function withoutRepeats(tools: Span[]): Span[] {
  const ends = new Map<string, number>();
  return tools.filter(({ name, callId, start, end }) => {
    if (callId === undefined) return true;
    const key = `${name} ${callId}`;
    return (ends.get(key) ?? 0) <= (start + end) / 2 && ends.set(key, end);
  });
}

/** Gives each item at most one of the calls, in order, by the first key that agrees. */
function match<T extends { call: ToolCall }>(items: T[], calls: ToolCall[], keys: Key[]): Map<T, ToolCall> {
  const matches = new Map<T, ToolCall>();
  const free = new Set(calls);
  for (const keyOf of keys) {
    if (matches.size === items.length) break;
    const open = Map.groupBy([...free].reverse(), keyOf);
    open.delete(undefined);
    for (const item of items) {
      const found = matches.has(item) ? undefined : open.get(keyOf(item.call))?.pop();
      if (found && free.delete(found)) matches.set(item, found);
    }
  }
  return matches;
}

function callOf({ callId, name, content }: Span): ToolCall {
  const given = content?.input;
  const input = typeof given === "string" ? (parseOrUndefined(given, parseExact) ?? given) : given;
  return isObject(input) ? call(callId, name, input) : freeformCall(callId, name, input);
}

function resultOf({ content, error }: Span, { id, name }: ToolCall): ToolResult | undefined {
  const output = isHidden(content?.output) ? error : content?.output;
  if (output === undefined) return undefined;
  const value =
    typeof output === "string" && /^(?:"|\{"type": ?"tool")/.test(output)
      ? parseOrUndefined(output)
      : undefined;
  // LangChain's result is a whole message, which alone tells of a failure that was handled.
  const message = isObject(value) && isObject(value.data) ? value.data : undefined;
  const text = message?.content ?? (typeof value === "string" ? value : output);
  return result(id, name, text, error !== undefined || message?.status === "error");
}
