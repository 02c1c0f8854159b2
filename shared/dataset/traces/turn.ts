/** Finds the user's turn among a trace's model calls: which call answered, what it was asked, and by which steps. */
import { callsIn, type Message, textOf } from "../../messages/message.ts";
import { lastTurnOf } from "../../messages/turn.ts";
import { unlessFailed } from "../../util/errors.ts";
import type { Span } from "./span.ts";
import { completeSteps, type TimedCall } from "./steps.ts";
import type { Trace } from "./trace.ts";

export interface Answering {
  call: Span;
  /** The turn's model calls before it. */
  earlier: Span[];
  /** The agent or workflow around it, at the top. */
  agent: Span | undefined;
}

const ASKS_FOR_TITLE = /\b(?:generate|write|create|provide|give|suggest|make)\b[^.\n]{0,60}?\btitle\b/i;
/** An instruction says at once what it wants. Further on, the words may be those of a passage. */
const INSTRUCTION_LENGTH = 300;
const MAX_TITLE_LENGTH = 120;

/**
 * The last call answered, leaving aside those inside a tool or a check, and one that only wrote the chat's title. But
 * if the agent recorded its answer, it is the call that gave that answer.
 */
export function answeringCall(trace: Trace, calls: Span[]): Answering {
  const outside = calls.filter((call) => !trace.isInStep(call));
  const own = withoutTitleCall(trace, outside.length > 0 ? outside : calls);
  const agent = outermostAgent(trace, own.at(-1)!) ?? outermostAgent(trace, own[0]!);
  const answer =
    own.length > 1 && agent?.content?.output !== undefined ? answerText(trace, agent) : undefined;
  const place = answer ? own.findLastIndex((call) => answerText(trace, call) === answer) : -1;
  return { call: own.at(place)!, earlier: own.slice(0, place), agent };
}

/** A title's call has a short reply, and asks for a title in words that the user and the earlier calls did not use. */
function withoutTitleCall(trace: Trace, calls: Span[]): Span[] {
  if (calls.length < 2) return calls;
  const [last, earlier] = [calls.at(-1)!, calls.slice(0, -1)];
  if ((answerText(trace, last)?.length ?? 0) > MAX_TITLE_LENGTH) return calls;
  const request = instructionsTo(trace, last)
    .map((text) => ASKS_FOR_TITLE.exec(text.slice(0, INSTRUCTION_LENGTH))?.[0])
    .find(Boolean);
  if (request === undefined) return calls;
  return earlier.some((call) => instructionsTo(trace, call).some((text) => text.includes(request)))
    ? calls
    : earlier;
}

/** The system text and the prompt, as far as they were recorded. */
function instructionsTo(trace: Trace, call: Span): string[] {
  const { system, prompt } = lastTurnOf(unlessFailed(() => trace.inputOf(call)) ?? []);
  return [...system, prompt].map((message) => unlessFailed(() => textOf(message?.parts ?? [])) ?? "");
}

function outermostAgent(trace: Trace, call: Span): Span | undefined {
  let agent: Span | undefined;
  let span = trace.parentOf(call);
  for (let left = trace.spans.length; span && left > 0; left--, span = trace.parentOf(span))
    if (span.kind === "agent") agent = span;
  return agent;
}

function answerText(trace: Trace, span: Span): string | undefined {
  return unlessFailed(() => textOf(trace.outputOf(span).at(-1)?.parts ?? []).trim());
}

/** The user's last message to an agent or a model, if it was recorded as text. */
export function promptText(trace: Trace, span: Span): string | undefined {
  if (span.content?.input === undefined) return undefined;
  return unlessFailed(() => textOf(lastTurnOf(trace.inputOf(span)).prompt?.parts ?? [])) || undefined;
}

/** `sent` with every step of the turn, and the steps alone. `reply` is the answering call's. */
export function withSteps(
  trace: Trace,
  { call, earlier }: Answering,
  sent: Message[],
  reply: Message[],
): { messages: Message[]; steps: Message[] } {
  const place = sent.findLastIndex(({ role }) => role === "user") + 1;
  const start = turnStart(trace, sent.slice(0, place), earlier);
  const asked = earlier
    .filter((one) => one.start >= start)
    .flatMap((one): TimedCall[] =>
      callsIn(unlessFailed(() => trace.outputOf(one)) ?? []).map((made) => ({ call: made, time: one.start })),
    );
  const tools = trace.spans.filter(
    (span) => span.kind === "tool" && span.start >= start && !trace.isInStep(span) && !trace.isInStep(call),
  );
  const steps = completeSteps(sent.slice(place), reply, asked, tools);
  return { messages: [...sent.slice(0, place), ...steps], steps };
}

/** A trace may hold several turns. The last began once the calls for the earlier prompts had ended. */
function turnStart(trace: Trace, upToPrompt: Message[], earlier: Span[]): number {
  const prompts = upToPrompt.filter(({ role }) => role === "user");
  if (prompts.length < 2 || earlier.length === 0) return 0;
  const texts = prompts.map(({ parts }) => unlessFailed(() => textOf(parts)));
  const isEarlierTurn = (call: Span): boolean => {
    const own = unlessFailed(() => trace.inputOf(call))?.filter(({ role }) => role === "user") ?? [];
    const text = unlessFailed(() => textOf(own.at(-1)?.parts ?? []));
    if (!text) return false;
    // The user may say the same thing twice, so the number of prompts counts too.
    return text === texts.at(-1)
      ? own.length < texts.length && texts[own.length - 1] === text
      : texts.includes(text);
  };
  // If the first call is of this turn, all are.
  if (promptText(trace, earlier[0]!) === texts.at(-1) && texts.indexOf(texts.at(-1)) === texts.length - 1)
    return 0;
  const last = earlier.findLast(isEarlierTurn);
  return last ? (last.start + last.end) / 2 : 0;
}
