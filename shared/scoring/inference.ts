/** Inference: fills in the prompt template and generates each row's responses before they are scored. */
import { unpackCell } from "../dataset/rows/cell.ts";
import { columnAsText } from "../dataset/rows/column-text.ts";
import type { Row } from "../dataset/rows/row.ts";
import { fillTemplate, readTemplate, requiredVariablesOf, variablesOf } from "../dataset/rows/template.ts";
import { type Message, textMessage } from "../messages/message.ts";
import { readMessages } from "../messages/read.ts";
import { splitThinking } from "../messages/thinking.ts";
import { instructionOf, noAnswer } from "../messages/turn.ts";
import type { Services } from "../metrics/metric.ts";
import { plainRow } from "../metrics/plain-row.ts";
import { COST } from "../metrics/usage/cost.ts";
import { chatMessagesOf } from "../models/chat-messages.ts";
import type { ModelReply, ModelRequest, PlannedCall } from "../models/model.ts";
import { type InferenceSpec, isOwnModel, type InferenceTarget, inferenceTargets } from "../spec/inference.ts";
import { orFailure, RowFailure, unlessFailed } from "../util/errors.ts";
import { parseExact } from "../util/json.ts";
import { TRIAL } from "./case-key.ts";

export interface Inference {
  /** The columns that every row must have. */
  inputs: string[];
  /** The columns that `fill` sets. Of these, a dataset may bring its own `prompt`. */
  generates: string[];
  /** Whether the model may report this column beside its response. */
  mayReport(column: string): boolean;
  models: string[];
  plannedCalls(row: Row): PlannedCall[];
  fill(row: Row, services: Services): Promise<void>;
}

const USAGE_COLUMNS = ["latency_in_seconds", "input_tokens", "output_tokens"];
/** What names a row, what was asked, what is expected, its time, and scores. A model under test may not set these. */
const NOT_REPORTED =
  /^((custom_)?id|trial|(original_)?prompt|source|history|system_instruction|reference(_.*)?|relevance|rubrics|latency_in_seconds|baseline_.*)$|\//i;
const TYPICAL_OUTPUT_TOKENS = 400;

/** Returns undefined if the spec has neither a model nor a prompt template. */
export function planInference(spec: InferenceSpec): Inference | undefined {
  const targets = inferenceTargets(spec);
  const template = spec.prompt_template;
  if (targets.length === 0 && template === undefined) return undefined;

  const inputs = [...new Set([...requiredVariablesOf(template ?? ""), ...targets.flatMap(inputsOf)])];
  const kept = new Set([...inputs, spec.group_by, ...Object.values(spec.columns ?? {})]);
  const isReportable = (column: string): boolean =>
    column === "context" || !(NOT_REPORTED.test(column) || kept.has(column));

  return {
    inputs,
    mayReport: (column) => spec.model?.startsWith("http:") === true && isReportable(column),
    generates: [
      ...(template === undefined ? [] : ["prompt", "original_prompt"]),
      ...targets.flatMap(columnsOf),
    ],
    models: [...new Set(targets.map(({ model }) => model))],

    plannedCalls: (row) =>
      targets.flatMap((target) => {
        const request = row.failure ? undefined : unlessFailed(() => requestFor(target, row));
        if (!request) return [];
        const prompt = [request.system ?? [], request.messages.map(({ text }) => text)].flat().join("\n\n");
        return {
          model: target.model,
          prompt,
          times: 1,
          outputTokens: TYPICAL_OUTPUT_TOKENS,
          rpm: target.rpm,
        };
      }),

    async fill(row, services) {
      if (row.failure) return;
      // Everything reads the row before anything is set, so that each template sees the original prompt.
      const [prompt, ...replies] = await Promise.all([
        orFailure(async () => (template === undefined ? undefined : applyTemplate(template, row))),
        ...targets.map((target) => orFailure(() => generate(target, row, services))),
      ]);
      if (prompt !== undefined) {
        if (row.has("prompt") && !row.has("original_prompt")) {
          // A prompt that is a conversation is kept whole, since the history is read from it.
          row.set("original_prompt", row.failureIn("prompt") ?? row.chat.cell("prompt") ?? row.get("prompt"));
        }
        row.set("prompt", prompt);
      }
      replies.forEach((reply, index) => record(targets[index]!, reply, row, isReportable));
    },
  };
}

const isMeasured = (column: string): boolean => column === COST || USAGE_COLUMNS.includes(column);

function inputsOf(target: InferenceTarget): string[] {
  if (target.prompt_template !== undefined) return requiredVariablesOf(target.prompt_template);
  return isOwnModel(target) ? [] : ["prompt"];
}

function columnsOf(target: InferenceTarget): string[] {
  const others = [
    ...(isOwnModel(target) ? ["predicted_trajectory", "context", "retrieved_ids"] : []),
    ...USAGE_COLUMNS,
    ...(target.recordsCost ? [COST] : []),
  ];
  return [target.column, ...others.map((name) => target.prefix + name)];
}

function applyTemplate(template: string, row: Row): string {
  return fillTemplate(template, readTemplate(row, template));
}

function requestFor(target: InferenceTarget, row: Row): ModelRequest {
  const template = target.prompt_template ?? (isOwnModel(target) ? "{prompt?}" : "{prompt}");
  const prompt = applyTemplate(template, row);
  // A column that the template includes is not sent a second time.
  const shown = new Set(variablesOf(template).map(({ name }) => name));
  const sends = (column: string): boolean => !shown.has(column) && !shown.has("conversation");
  const history = sends("history") && row.has("history") ? earlierTurns(row) : [];
  const ownSystem = (): string[] => [
    sends("system_instruction") && row.has("system_instruction") ? row.text("system_instruction") : "",
    instructionOf(history.filter(({ role }) => role === "system")),
  ];
  const system = target.system_instruction ?? [...new Set(ownSystem())].filter(Boolean).join("\n\n");
  // The model goes on from the results that the log already has.
  const steps = (sends("steps") && row.chat.turn?.steps) || [];
  const turns = [...history, textMessage("user", prompt), ...(steps.at(-1)?.role === "tool" ? steps : [])];
  return {
    model: target.model,
    system: system || undefined,
    messages: chatMessagesOf(turns),
    generation: generationFor(target, row),
    tools: target.tools?.length ? target.tools : undefined,
    row: isOwnModel(target)
      ? { ...rowFor(target, row), ...(target.prompt_template && { prompt }) }
      : undefined,
  };
}

/** An application that echoes its request would report a log's old tokens and cost as its own, so it gets none. */
function rowFor({ model, mappedColumns }: InferenceTarget, row: Row): Record<string, unknown> {
  const cells = plainRow(row, mappedColumns);
  if (model.startsWith("http:")) for (const column of [COST, ...USAGE_COLUMNS]) delete cells[column];
  return cells;
}

/** Each trial gets a seed of its own. With one seed, all would be the same response. */
function generationFor({ generation }: InferenceTarget, row: Row): InferenceTarget["generation"] {
  const trial = row.added?.get(TRIAL) as number | undefined;
  return trial && generation?.seed !== undefined
    ? { ...generation, seed: generation.seed + trial }
    : generation;
}

/** A history that is plain text, or a list of texts, is one message of the user's. */
function earlierTurns(row: Row): Message[] {
  const messages = row.messages("history");
  if (messages) return messages;
  const value = unpackCell(row.exact("history"), parseExact);
  const isText = [value].flat().every((item) => typeof item !== "object");
  return isText ? [textMessage("user", columnAsText(row, "history"))] : readMessages(value, "user");
}

async function generate(target: InferenceTarget, row: Row, { models }: Services): Promise<ModelReply> {
  const reply = await models.ask(requestFor(target, row), {
    parse: (whole) => whole,
    cache: { row: row.index, column: target.column },
    rpm: target.rpm,
  });
  // Checked here and not in `parse`, which would ask again and so make the model look better than it is.
  const { thinking, answer } = splitThinking(reply.text);
  const mayBeEmpty = isOwnModel(target) && thinking === undefined;
  if (answer.trim() === "" && reply.toolCalls.length === 0 && !mayBeEmpty)
    throw noAnswer("it is empty, or holds only thinking");
  return { ...reply, text: answer };
}

function record(
  target: InferenceTarget,
  reply: ModelReply | RowFailure,
  row: Row,
  isReportable: (column: string) => boolean,
): void {
  const { column, prefix } = target;
  if (reply instanceof RowFailure) {
    const failure = new RowFailure(reply.code, `generating ${column}: ${reply.message}`, { cause: reply });
    // The dataset's context is an input too, and stays in the table. But the model might have replaced it.
    for (const name of columnsOf(target)) {
      if (name === "context" && row.has(name)) row.withhold(name, failure);
      else row.set(name, failure);
    }
    return;
  }
  row.set(
    column,
    reply.toolCalls.length > 0 ? { content: reply.text, tool_calls: reply.toolCalls } : reply.text,
  );
  const trajectory = `${prefix}predicted_trajectory`;
  // Overwrite the dataset's trajectory even with null, or it would be scored as this agent's.
  if (reply.trajectory || (isOwnModel(target) && row.has(trajectory)))
    row.set(trajectory, reply.trajectory ?? null);
  row.set(`${prefix}latency_in_seconds`, reply.latencyMs / 1000);
  row.set(`${prefix}input_tokens`, reply.inputTokens ?? null);
  row.set(`${prefix}output_tokens`, reply.outputTokens ?? null);
  if (target.recordsCost) row.set(prefix + COST, reply.usd ?? null);
  for (const [name, value] of Object.entries(reply.columns ?? {}))
    if (value !== undefined && !(value === null && isMeasured(name)) && isReportable(name))
      row.set(prefix + name, value);
}
