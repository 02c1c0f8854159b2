/** What a judge is shown of a row: the values of its template's variables, and the steps of the turn. */
import { columnAsText } from "../../dataset/rows/column-text.ts";
import type { Row } from "../../dataset/rows/row.ts";
import { readTemplate, readVariables, type Variable, variablesOf } from "../../dataset/rows/template.ts";
import { transcript } from "../../messages/transcript.ts";

/** The paragraph that shows a turn's tool calls and results. A row without any is judged as if it were not there. */
export const STEPS_SECTION = "# Tool calls and results before the response\n{steps?}\n\n";

export function judgedValues(row: Row, template: string): Map<string, string> {
  return withWholeTurn(row, template, readTemplate(row, template.replace(STEPS_SECTION, "")));
}

/** The same for one variable, so that planning can do without those that inference has yet to fill. */
export function judgedValue(row: Row, template: string, variable: Variable): Map<string, string> {
  const isSection = variable.name === "steps" && template.includes(STEPS_SECTION);
  return withWholeTurn(row, template, readVariables(row, isSection ? [] : [variable]));
}

function withWholeTurn(row: Row, template: string, values: Map<string, string>): Map<string, string> {
  const isPair = values.has("response") && values.has("baseline_model_response") && !hasStepsColumn(row);
  const steps = !template.includes(STEPS_SECTION) ? "" : isPair ? shareSteps(row, values) : stepsOf(row);
  if (steps.trim() !== "") values.set("steps", steps);

  // A prompt that is a conversation is shown whole, unless the template has a place for its earlier turns.
  const prompt =
    values.has("prompt") && !row.added?.has("prompt") ? row.chat.ownMessages("prompt") : undefined;
  if (
    prompt &&
    prompt.length > 1 &&
    !variablesOf(template).some(({ name }) => /^(history|conversation)$/.test(name))
  )
    values.set("prompt", transcript(prompt));
  return values;
}

/** A dataset's own `steps` may be anything, such as a recipe's. They count only if they are mapped, or are messages. */
function hasStepsColumn(row: Row): boolean {
  return row.isMapped("steps") || row.chat.ownMessages("steps") !== undefined;
}

function stepsOf(row: Row): string {
  if (row.isMapped("steps")) return row.has("steps") ? columnAsText(row, "steps") : "";
  return transcript(row.messages("steps") ?? row.chat.steps() ?? []);
}

/**
 * Returns the steps that both answers of a pair follow, and puts each one's own in front of it, so that neither is
 * judged by the other's tool results. A log's steps are the candidate's if it has its answer and the baseline is a log too.
 */
function shareSteps({ chat }: Row, values: Map<string, string>): string {
  const isCandidates = chat.turn?.response && chat.ownMessages("baseline_model_response");
  const shared = (!isCandidates && chat.turn?.steps) || [];
  const own = {
    response: (isCandidates && chat.steps()) || chat.ownSteps("response"),
    baseline_model_response: chat.ownSteps("baseline_model_response"),
  };
  for (const [column, steps] of Object.entries(own))
    if (steps.length > 0) values.set(column, `${transcript(steps)}\n\nassistant: ${values.get(column)}`);
  return transcript(shared);
}
