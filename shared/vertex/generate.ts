/** Vertex AI's `generateInstanceRubrics` and `generateContent`, the two calls in which a model writes text. */
import { Row } from "../dataset/rows/row.ts";
import { instructionOf, noAnswer } from "../messages/turn.ts";
import { checklistForm, WRITING_TEMPLATE } from "../metrics/judge/checklist.ts";
import { judgeOptions, Question } from "../metrics/judge/judge.ts";
import { chatMessagesOf } from "../models/chat-messages.ts";
import { generationSettings } from "../models/generation.ts";
import { failedWith } from "../scoring/outcomes.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { RowFailure } from "../util/errors.ts";
import { validate } from "../util/validate.ts";
import { generationOf, judgeOptionsOf } from "./autorater.ts";
import { errorOf, invalid, unimplemented } from "./errors.ts";
import type { ProtoMessage } from "./proto-message.ts";
import { rubricOf } from "./results.ts";
import { contentsOf, promptCells, turnsOf } from "./rows.ts";
import { withSession } from "./sessions.ts";

/** Writes the checklist that the `rubric` metric would write for this prompt, unless a template is given. */
export async function generateRubrics(runtime: Runtime, body: ProtoMessage): Promise<object> {
  const [parameter] = body.message("predefinedRubricGenerationSpec").message("metricSpecParameters").names();
  if (parameter || body.has("metricResourceName"))
    throw unimplemented(`${parameter ?? "metricResourceName"} is not offered; give a rubricGenerationSpec`);
  const spec = body.message("rubricGenerationSpec");
  const config = spec.message(spec.has("modelConfig") ? "modelConfig" : "generatorModelConfig");
  const { flip: _, ...given } = judgeOptionsOf(config);
  const { model = runtime.settings.models.judgeModel, ...options } = validate(
    judgeOptions,
    given,
    config.path,
  );
  const template = spec.text("promptTemplate") || WRITING_TEMPLATE;
  const question = new Question({ ...options, model }, template, checklistForm(undefined));
  const row = new Row(promptCells(body));
  const items = await withSession(runtime, { model, isJudge: true }, (services) =>
    question.sampler(question.valuesOf(row), services)(0),
  ).catch(refuse);
  return { generatedRubrics: items.map(rubricOf) };
}

let generations = 0;

/**
 * Needed because EvalTask sends a `GenerativeModel`'s prompts to this endpoint. It would score an error as the answer
 * "Error".
 */
export async function generateContent(runtime: Runtime, body: ProtoMessage, model: string): Promise<object> {
  const lacking = ["tools", "safetySettings", "cachedContent"].find((name) => body.list(name).length > 0);
  if (lacking)
    throw unimplemented(`${lacking} is not offered; give EvalTask a function that calls the model`);
  const messages = chatMessagesOf(turnsOf(body));
  if (messages.length === 0) throw invalid("contents is required");
  const request = {
    model,
    messages,
    system: instructionOf(contentsOf(body.messages("systemInstruction"))) || undefined,
    generation: validate(
      generationSettings,
      generationOf(body.message("generationConfig")),
      "generationConfig",
    ),
  };
  const cache = { row: generations++, column: "response" };
  const reply = await withSession(runtime, { model, isJudge: false }, ({ models }) =>
    models.ask(request, { parse: (whole) => whole, cache }),
  ).catch(refuse);
  if (reply.text.trim() === "") refuse(noAnswer("it is empty, or holds only thinking"));
  return {
    candidates: [{ content: { role: "model", parts: [{ text: reply.text }] }, finishReason: "STOP" }],
    usageMetadata: { promptTokenCount: reply.inputTokens, candidatesTokenCount: reply.outputTokens },
    modelVersion: reply.modelVersion,
  };
}

function refuse(error: unknown): never {
  throw error instanceof RowFailure ? errorOf(failedWith(error), "contents") : error;
}
