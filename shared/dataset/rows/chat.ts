/** The columns of a row that come from messages: from its logged conversation, or from a cell that holds some. */
import { callsIn, hasPart, type Message, textOf } from "../../messages/message.ts";
import { holdsMessages, holdsParts, readMessages } from "../../messages/read.ts";
import { splitThinking } from "../../messages/thinking.ts";
import {
  answerOf,
  instructionOf,
  lastTurnOf,
  messageCells,
  trajectoryCells,
  type Turn,
} from "../../messages/turn.ts";
import { RowFailure, unlessFailed } from "../../util/errors.ts";
import { type Cells, isObject } from "../../util/json.ts";
import { type Parse, unpackCell } from "./cell.ts";
import { type ChatLog, isLoggedCall, logOf, refuseFailedTrace, refuseLoggedError } from "./log.ts";

/** The columns that hold what a model answered, or should have. Their thinking is taken out. */
export const ANSWER_COLUMNS: ReadonlySet<string> = new Set([
  "response",
  "baseline_model_response",
  "reference",
]);

/** The columns that are one text, though a file may give them as messages or parts. */
export const CONTENT_COLUMNS: ReadonlySet<string> = new Set([
  ...ANSWER_COLUMNS,
  "prompt",
  "original_prompt",
  "system_instruction",
]);

/** The columns that a log gives to a row that lacks them. */
const LOG_COLUMNS = new Set([
  "system_instruction",
  "history",
  "prompt",
  "steps",
  "response",
  "conversation",
  "predicted_trajectory",
]);

const REQUEST_COLUMNS = new Set(["system_instruction", "history", "prompt"]);

/** True if a cell's text is the column's value as it stands, so that no `Chat` is needed. */
export function isPlainText(column: string, text: string, cells: Cells): boolean {
  // Beside a `request`, a response may be a whole reply, and if it is empty, an error.
  if (column === "response" && (text === "" || cells.request !== undefined)) return false;
  return !ANSWER_COLUMNS.has(column) || splitThinking(text).thinking === undefined;
}

export interface ChatSource {
  /** A column as the file has it: undefined if it is absent, or a `RowFailure` if it is ambiguous. */
  cell(column: string): unknown;
  /** A column that inference has set. */
  generated(column: string): unknown;
  isMapped(column: string): boolean;
  parse: Parse;
}

/** Reads a row's log at most once. Its methods throw a `RowFailure`. */
export class Chat {
  readonly #source: ChatSource;
  readonly #own = new Map<string, Message[] | undefined>();
  #log: ChatLog | null | undefined;

  constructor(source: ChatSource) {
    this.#source = source;
  }

  /** The last turn of the row's log, as the file has it. */
  get turn(): Turn | undefined {
    return this.#readLog()?.turn;
  }

  /** A column as the file has it, parsed if it is messages written as text. */
  cell(column: string): unknown {
    return this.ownMessages(column) ? this.read(column) : this.#source.cell(column);
  }

  /** A column's value: the row's own cell, with the answer taken out of any messages, or else the log's. */
  value(column: string): unknown {
    const cell = this.#source.cell(column);
    if (cell instanceof RowFailure) throw cell;
    if (CONTENT_COLUMNS.has(column)) {
      const own = this.ownMessages(column);
      if (own) return contentOf(column, own);
      if (cell !== undefined) return ANSWER_COLUMNS.has(column) ? withoutThinking(cell) : cell;
    }
    const messages = cell === undefined ? this.#fromLog(column) : undefined;
    if (!messages) return cell;
    if (column === "predicted_trajectory") return trajectoryCells(messages);
    return CONTENT_COLUMNS.has(column)
      ? contentOf(column, messages) || emptyOf(column)
      : messageCells(messages);
  }

  /** The messages behind a column's value. Undefined if it is absent, or holds something else. */
  messages(column: string): Message[] | undefined {
    return (
      this.ownMessages(column) ??
      (this.#source.cell(column) === undefined ? this.#fromLog(column) : undefined)
    );
  }

  /** The messages in the row's own cell of that name. */
  ownMessages(column: string): Message[] | undefined {
    if (!this.#own.has(column)) this.#own.set(column, this.#readCell(column));
    return this.#own.get(column);
  }

  /** The tool calls and results that led to the response: the log's, the reply's own, or a generating agent's. */
  steps(): Message[] | undefined {
    const reply = this.ownMessages("response");
    const [logged, own] = [this.turn?.steps, this.ownSteps("response")];
    // A reply that repeats the whole conversation has the log's steps in it.
    if (!logged || reply?.some(({ role }) => role === "user")) return own.length > 0 ? own : logged;
    return [...logged, ...own];
  }

  /** The steps in an answer's own cell, or in the trajectory of the agent that generated it. */
  ownSteps(column: "response" | "baseline_model_response"): Message[] {
    const trajectory = this.#source.generated(
      `${column === "response" ? "" : "baseline_"}predicted_trajectory`,
    );
    const taken =
      holdsMessages(trajectory) || holdsParts(trajectory) ? readMessages(trajectory, "assistant") : [];
    return lastTurnOf(this.ownMessages(column) ?? taken).steps;
  }

  #readCell(column: string): Message[] | undefined {
    const { parse } = this.#source;
    const cell = this.#source.cell(column);
    if (cell instanceof RowFailure) throw cell;
    const isResponse = column === "response";
    const mayBeJson = column === "history" || (isResponse && isLoggedCall(this.read));
    const value = mayBeJson ? unpackCell(cell, parse) : cell;
    if (isResponse) refuseLoggedError(value, this.read);
    if (typeof value !== "object") return undefined;

    const role =
      column === "system_instruction" ? "system" : ANSWER_COLUMNS.has(column) ? "assistant" : "user";
    const isContent =
      CONTENT_COLUMNS.has(column) && (holdsParts(value) || (isObject(value) && holdsRoleless(value)));
    if (!isContent && !holdsMessages(value)) return undefined;
    const messages = readMessages(value, role);
    // A model that was asked for JSON may answer with what looks like a user's message.
    const isData = isResponse && !messages.some((message) => message.role === "assistant");
    return isData ? undefined : messages;
  }

  #fromLog(column: string): Message[] | undefined {
    if (!LOG_COLUMNS.has(column) || this.#source.isMapped(column)) return undefined;
    // Of a trace that failed, only what was asked may be known. Another model can still answer that.
    const isAsked = REQUEST_COLUMNS.has(column) || this.#source.generated("response") !== undefined;
    if (!isAsked || !this.#readLog()) refuseFailedTrace(this.read);
    if (column === "steps") return this.steps();
    if (column === "conversation") return this.#conversation();
    const log = this.#readLog();
    if (!log) return undefined;
    const { system, history, prompt, response } = log.turn;
    if (column === "system_instruction") return system;
    if (column === "history") return log.isPartial && history.length === 0 ? undefined : history;
    if (column === "prompt") return prompt && [prompt];
    if (column === "response") return response && [response];
    // Without any message of the assistant's, an empty trajectory would only mean that none was logged.
    const reply = this.#reply(log.turn);
    const isLogged =
      [...log.messages, ...(this.ownMessages("response") ?? [])].some(({ role }) => role === "assistant") ||
      reply.some((message) => hasPart(message, "tool_call"));
    return isLogged ? this.#conversation() : undefined;
  }

  /** The whole log with the reply. A row without a log has one made of its columns. */
  #conversation(): Message[] | undefined {
    const log = this.#readLog();
    const reply = this.#reply(log?.turn);
    if (reply.some(({ role }) => role === "user")) return reply;
    // The part must not pass for the whole, as its calls would for the trajectory.
    if (log?.isPartial) return undefined;
    const isGenerated = this.#source.generated("response") !== undefined;
    const taken = isGenerated ? this.ownSteps("response") : [];
    if (log) return log.messages.length > 0 ? withReply(log, [...taken, ...reply], isGenerated) : undefined;
    const filled = this.#source.generated("prompt");
    if (filled instanceof RowFailure) throw filled;
    if ((filled ?? this.#source.cell("prompt")) === undefined) return undefined;
    const read = (column: string, role: Message["role"]): Message[] =>
      this.ownMessages(column) ?? readMessages(this.#source.cell(column) || undefined, role);
    return [
      ...read("system_instruction", "system"),
      ...read("history", "user"),
      ...(filled === undefined ? read("prompt", "user") : readMessages(filled, "user")),
      ...(isGenerated ? [] : (this.ownMessages("steps") ?? [])),
      ...taken,
      ...reply,
    ];
  }

  /** The row's own response as messages. */
  #reply(turn: Turn | undefined): Message[] {
    const own = this.ownMessages("response");
    const response = this.#source.generated("response") ?? this.#source.cell("response");
    if (response instanceof RowFailure) throw response;
    const read = (): Message[] => own ?? readMessages(response, "assistant");
    // A response that is data is no message, but the log may hold it as one.
    return turn?.response ? (unlessFailed(read) ?? []) : read();
  }

  #readLog(): ChatLog | undefined {
    if (this.#log === undefined) {
      // A prompt that is a list of messages is a log too. A prompt template moves it to `original_prompt`.
      const inPrompt = (): Message[] | undefined =>
        this.ownMessages("prompt") ?? this.ownMessages("original_prompt");
      this.#log = logOf(this.read, inPrompt) ?? null;
    }
    return this.#log ?? undefined;
  }

  /** A column as the file has it, parsed if it is a list or an object written as text. */
  readonly read = (column: string): unknown => {
    const cell = this.#source.cell(column);
    return cell instanceof RowFailure ? undefined : unpackCell(cell, this.#source.parse);
  };
}

/**
 * The row's own reply takes the place of the log's closing message. Calls in that stay if the reply makes none,
 * unless another model generated it.
 */
function withReply(
  { messages, turn: { response } }: ChatLog,
  reply: Message[],
  isGenerated: boolean,
): Message[] {
  if (!response || reply.length === 0) return [...messages, ...reply];
  const stays = !isGenerated && hasPart(response, "tool_call") && callsIn(reply).length === 0;
  return [...messages.filter((message) => stays || message !== response), ...reply];
}

function contentOf(column: string, messages: Message[]): unknown {
  if (column === "system_instruction") return instructionOf(messages);
  const { prompt, response } = lastTurnOf(messages);
  // A dataset may give its reference the user's role.
  if (ANSWER_COLUMNS.has(column)) return answerOf(column === "reference" ? messages.at(-1) : response);
  if (!prompt?.parts.length)
    throw new RowFailure("missing_column", `${column} holds no message of the user's`);
  return textOf(prompt.parts);
}

/** A log without a system message has no instruction, but an empty prompt or response is one. */
function emptyOf(column: string): string | undefined {
  return column === "system_instruction" ? undefined : "";
}

/** Gemini's content needs no role, and a framework may wrap its messages in an object. */
function holdsRoleless({ parts, messages }: Cells): boolean {
  const isText = (part: unknown): boolean => isObject(part) && typeof part.text === "string";
  return holdsMessages(messages) || holdsParts(parts) || (Array.isArray(parts) && parts.some(isText));
}

/** An answer that is text, a list of texts or Vertex AI's shape of tool calls, without its thinking. */
function withoutThinking(cell: unknown): unknown {
  if (Array.isArray(cell))
    return cell.map((item: unknown) => (typeof item === "string" ? withoutThinking(item) : item));
  if (isObject(cell) && typeof cell.content === "string" && cell.tool_calls != null)
    return { ...cell, content: splitThinking(cell.content).answer };
  if (typeof cell !== "string" || splitThinking(cell).thinking === undefined) return cell;
  return answerOf(readMessages(cell, "assistant")[0]);
}
