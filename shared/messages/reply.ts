/** Extracts the answer from a logged Gemini or OpenAI reply. */
import { RowFailure } from "../util/errors.ts";
import { type Cells, isObject, stringifyExact } from "../util/json.ts";
import { EXCERPT_LENGTH } from "../util/limits.ts";
import { listOf, readTurn, type Turn } from "./turns.ts";

/** A turn as the `response` column holds it: text, or Vertex's shape of a tool call. */
export function answerOf({ content, tool_calls }: Turn): unknown {
  return tool_calls ? { content, tool_calls } : content;
}

/** The failure for a logged call that gave no answer. Scoring it as an empty answer would hide the error. */
export function noAnswer(cause: unknown): RowFailure {
  const message = isObject(cause) ? (cause.message ?? cause) : cause;
  const text = typeof message === "string" ? message : stringifyExact(message);
  return new RowFailure("logged_error", `the logged call gave no answer: ${text.slice(0, EXCERPT_LENGTH)}`);
}

/** The answer inside a Gemini or OpenAI reply, or a `RowFailure`. Any other value comes back as it is. */
export function unwrapReply(reply: unknown): unknown {
  if (!isObject(reply)) return reply;
  if (reply.status_code != null && isObject(reply.body)) {
    return reply.body.error == null ? unwrapReply(reply.body) : noAnswer(reply.body.error);
  }
  if (reply.role === "assistant" || reply.role === "model") {
    const hasBody = (reply.content ?? reply.parts ?? reply.tool_calls ?? reply.function_call) != null;
    return hasBody ? answerOf(readTurn(reply)) : reply;
  }
  return geminiAnswer(reply) ?? chatCompletionAnswer(reply) ?? responsesAnswer(reply) ?? reply;
}

function geminiAnswer(reply: Cells): unknown {
  const [candidate] = listOf(reply.candidates);
  if (isObject(candidate)) {
    const finish = candidate.finishReason ?? candidate.finish_reason;
    if (!isObject(candidate.content) && finish == null) return undefined;
    return finished(readTurn(candidate.content), finish);
  }
  const feedback = reply.promptFeedback ?? reply.prompt_feedback;
  if (isObject(feedback)) return noAnswer(feedback.blockReason ?? feedback.block_reason ?? "no candidate");
  return (reply.usageMetadata ?? reply.usage_metadata) == null ? undefined : noAnswer("no candidate");
}

function chatCompletionAnswer(reply: Cells): unknown {
  const [choice] = listOf(reply.choices);
  if (!isObject(choice) || (!isObject(choice.message) && choice.finish_reason == null)) return undefined;
  return finished(readTurn(choice.message ?? choice.text), choice.finish_reason);
}

function responsesAnswer(reply: Cells): unknown {
  if (reply.object !== "response") return undefined;
  if (reply.error != null) return noAnswer(reply.error);
  const turns = listOf(reply.output).map(readTurn);
  const calls = turns.flatMap((turn) => turn.tool_calls ?? []);
  const content = turns.map((turn) => turn.content).join("");
  return finished(
    { role: "assistant", content, ...(calls.length > 0 && { tool_calls: calls }) },
    reply.status,
  );
}

/** An empty turn is an answer only if the model chose to stop there. */
function finished(turn: Turn, reason: unknown): unknown {
  const stopped = typeof reason !== "string" || /^(stop|completed)$/i.test(reason);
  return turn.content || turn.tool_calls || stopped ? answerOf(turn) : noAnswer(reason);
}
