/** What the judges of agents are shown of a row: its whole conversation, its tool calls and the tools on offer. */
import { numbered } from "../../dataset/rows/column-text.ts";
import { toolsOf } from "../../dataset/rows/log.ts";
import type { Row } from "../../dataset/rows/row.ts";
import { RowFailure } from "../../util/errors.ts";
import { stringifyExact } from "../../util/json.ts";
import { callsOf, type ComparableCall } from "../tools/read-calls.ts";
import type { Question } from "./judge.ts";

/** A conversation is a log, a column of its own, or made of a prompt and a response. */
export const CONVERSATION_INPUTS = ["conversation", "prompt", "messages"];

export const ANY_ENDING =
  "The conversation may end anywhere: on a message of the user's, on a tool call or on a tool's result. " +
  "That is no fault in itself.";

/** The paragraphs that `agentValues` fills. */
export const LOG_SECTIONS = `# Tools that the assistant had
{tools?}

# Conversation
{conversation}

# Tool calls that the assistant made
{predicted_trajectory?}`;

/** Enough to find a call again in the conversation, which shows it whole. */
const SHORT_CALL = 160;

export interface AgentCalls {
  calls: readonly ComparableCall[];
  /** False if the conversation leaves them out, as when they are in a column of their own. */
  areShown: boolean;
}

/** Undefined if the row does not say whether the agent made any calls. */
export function agentCalls(row: Row): AgentCalls | undefined {
  const logged = (row.messages("conversation") && callsOf(row, "conversation")) ?? [];
  if (!row.has("predicted_trajectory")) {
    const isLogged =
      logged.length > 0 || row.chat.ownMessages("conversation") || row.chat.ownMessages("response");
    return isLogged ? { calls: logged, areShown: true } : undefined;
  }
  const calls = callsOf(row, "predicted_trajectory");
  if (!calls) throw new RowFailure("wrong_type", "predicted_trajectory does not hold tool calls");
  const shown = new Set(logged.map(({ identity }) => identity));
  return { calls, areShown: calls.length > 0 && calls.every(({ identity }) => shown.has(identity)) };
}

export function callLines({ calls, areShown }: AgentCalls): string[] {
  return calls.map(({ name = "(no name)", parameters }) => {
    const line = `${name} ${stringifyExact(parameters)}`;
    return areShown && line.length > SHORT_CALL ? `${line.slice(0, SHORT_CALL).toWellFormed()}…` : line;
  });
}

/** The template's values. The calls are listed only if `listed` gives them. */
export function agentValues(row: Row, question: Question<unknown>, listed?: AgentCalls): Map<string, string> {
  const values = question.valuesOf(row);
  const messages = row.messages("conversation");
  const isUnanswered = messages
    ? messages.every(({ role }) => role !== "assistant")
    : !values.get("conversation")!.trim();
  if (isUnanswered)
    throw new RowFailure("missing_column", "the conversation holds no message of the assistant's");

  values.delete("predicted_trajectory");
  if (listed) values.set("predicted_trajectory", numbered(callLines(listed)) || "(none)");
  const tools = values.has("tools") ? undefined : toolsOf(row.chat.read);
  if (tools !== undefined) values.set("tools", stringifyExact(tools));
  return values;
}
