/** Converts Vertex AI's instances into rows with evalweir's column names. */
import { START } from "../dataset/jsonl/batches.ts";
import { readRows } from "../dataset/jsonl/read-rows.ts";
import { ANSWER_COLUMNS } from "../dataset/rows/chat.ts";
import { Row } from "../dataset/rows/row.ts";
import { hasPart, type Message, textOf } from "../messages/message.ts";
import { readMessages } from "../messages/read.ts";
import { transcript } from "../messages/transcript.ts";
import { answerOf } from "../messages/turn.ts";
import { RowFailure } from "../util/errors.ts";
import type { Cells } from "../util/json.ts";
import { invalid, unimplemented } from "./errors.ts";
import { dropOutsideStrings, type ProtoMessage } from "./proto-message.ts";

const TEXT_COLUMNS = Object.entries({
  prediction: "response",
  baselinePrediction: "baseline_model_response",
  instruction: "prompt",
  reference: "reference",
  source: "source",
  context: "context",
});

/** In these columns null stays missing and fails the row, so that a judge never rates an empty text in its place. */
const JUDGED_COLUMNS = ["prompt", "response", "baseline_model_response", "reference"];

export function textRow(instance: ProtoMessage): Row {
  const cells: Record<string, string> = {};
  for (const [field, column] of TEXT_COLUMNS) {
    const text = instance.text(field);
    if (text !== undefined) cells[column] = text;
  }
  return new Row(cells);
}

/** Clients leave out a trajectory that is empty. */
export function trajectoryRow(instance: ProtoMessage): Row {
  return new Row({
    predicted_trajectory: instance.message("predictedTrajectory").list("toolCalls"),
    reference_trajectory: instance.message("referenceTrajectory").list("toolCalls"),
  });
}

/** The values of a template's variables. */
export function variablesRow(instance: ProtoMessage, judged: unknown[]): Row {
  if (instance.has("contentMapInstance")) {
    const values = instance.message("contentMapInstance").map("values");
    // The SDK takes a cell that holds the text `{}` for contents with nothing in them.
    return new Row(Object.fromEntries(values.map(([name, value]) => [name, columnOf(name, value) ?? "{}"])));
  }
  const json = instance.requireText("jsonInstance");
  const line = json.includes("\n") ? dropOutsideStrings(json, /\n/) : json;
  const [row, more] = readRows({ from: START, to: START, data: Buffer.from(line) });
  if (!row || more || row.failure)
    throw invalid(`${instance.pathOf("jsonInstance")} must hold one JSON object`);
  // pandas turns an empty cell into NaN, which reads as null. A log may still give that column its value.
  for (const [column, value] of Object.entries(row.cells)) {
    if (value !== null || JUDGED_COLUMNS.includes(column) || judged.includes(column)) continue;
    if (!row.has(column)) row.set(column, "");
  }
  return row;
}

/** The instance of the `metrics` form. */
export function evaluationRow(instance: ProtoMessage): Row {
  const others = instance.message("otherData").map("mapInstance");
  const prompt = instance.message("prompt");
  const cells = {
    ...Object.fromEntries(others.map(([name, data]) => [name, dataCell(name, data)])),
    ...(prompt.has("text") ? { prompt: prompt.text("text") } : promptCells(prompt.message("contents"))),
    response: dataCell("response", instance.message("response")),
    reference: dataCell("reference", instance.message("reference")),
  };
  return new Row(withAgentData(cells, instance));
}

/** The client sends agent data with every instance. If the user gave none, it only repeats the prompt and response. */
function withAgentData(cells: Cells, instance: ProtoMessage): Cells {
  if (instance.has("interactionsDataSource"))
    throw unimplemented("evalweir does not fetch interactions; send the conversation as agent data");
  const data = instance.message(instance.has("agentEvalData") ? "agentEvalData" : "agentData");
  const events = data.messages("turns").flatMap((turn) => turn.messages("events"));
  const logged = contentsOf(
    events.filter((event) => event.has("content")).map((event) => event.message("content")),
  );
  const hasPrompt = cells.prompt !== undefined || cells.messages !== undefined;
  if (
    logged.length === 0 ||
    (hasPrompt &&
      logged.length <= 2 &&
      data.map("agents").length === 0 &&
      !logged.some((message) => hasPart(message, "tool_call")))
  )
    return cells;

  // The client leaves a conversation's history out of the agent data that it makes of one turn.
  const isOneTurn = events.filter((event) => event.text("author") === "user").length === 1;
  const earlier = isOneTurn
    ? instance.message("prompt").message("contents").messages("contents").slice(0, -1)
    : [];
  const turns = [{ events: earlier.map((content) => ({ content: plain(content) })) }, ...data.list("turns")];
  // Beside agent data, an empty response is the client's placeholder.
  const response = instance.message("response");
  const isEmpty =
    !response.text("text") &&
    turnsOf(response.message("contents")).every(({ parts }) =>
      parts.every((part) => part.type === "text" && part.text === ""),
    );
  const { history: _, messages: __, ...others } = cells;
  return { ...others, response: isEmpty ? undefined : cells.response, agent_data: { ...data.fields, turns } };
}

/** The last turn is the prompt, and those before it are the history. Turns that end in tool results are a log. */
export function promptCells(holder: ProtoMessage): Record<string, unknown> {
  const prompt = turnsOf(holder);
  if (prompt.at(-1)?.role === "tool")
    return { messages: holder.messages("contents").map((content) => plain(content)) };
  return {
    prompt: cellOf(prompt.slice(-1)),
    ...(prompt.length > 1 && { history: transcript(prompt.slice(0, -1)) }),
  };
}

/** Reads the `contents` of a message. */
export function turnsOf(holder: ProtoMessage): Message[] {
  return contentsOf(holder.messages("contents"));
}

export function contentsOf(contents: ProtoMessage[]): Message[] {
  return contents.flatMap((content) => {
    try {
      const messages = readMessages(plain(content), "user");
      // Refuse files. If they were dropped, the judge would rate something that it never saw.
      transcript(messages);
      return messages;
    } catch (error) {
      if (!(error instanceof RowFailure)) throw error;
      const media = content.messages("parts").find((part) => part.has("fileData") || part.has("inlineData"));
      if (media) throw unimplemented(`${media.path} is a file; evalweir evaluates text only`);
      throw invalid(`${content.path}: ${error.message}`);
    }
  });
}

function plain(content: ProtoMessage, role = "user"): Cells {
  return { role: content.text("role") || role, parts: content.list("parts") };
}

function dataCell(column: string, data: ProtoMessage): unknown {
  return data.text("text") ?? columnOf(column, data.message("contents"));
}

/** An answer stays a list of messages, from which the row takes its text and steps as it does from a dataset's. */
function columnOf(column: string, holder: ProtoMessage): unknown {
  const turns = turnsOf(holder);
  if (turns.length === 0 || !ANSWER_COLUMNS.has(column)) return cellOf(turns);
  const contents = holder.messages("contents").map((content) => plain(content, "model"));
  // Clients give a lone content the user's role, whoever wrote it.
  return contents.length === 1 ? [{ ...contents[0], role: "model" }] : contents;
}

function cellOf(turns: Message[]): unknown {
  const [turn, more] = turns;
  if (more || turn?.role === "tool") return transcript(turns);
  return turn && (hasPart(turn, "tool_call") ? answerOf(turn) : textOf(turn.parts));
}
