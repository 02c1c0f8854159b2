/** Builds a judge's prompt template from criteria, a rating rubric and other parts. */
import { z } from "zod";
import { Refusal } from "../../util/errors.ts";
import { STEPS_SECTION } from "./row-values.ts";

const texts = z.record(z.string(), z.string());

/** A template in parts, named as in Vertex AI's prompt template classes. */
export const templateFields = z.object({
  criteria: texts.optional().describe("What to judge: a name and a description for each criterion."),
  rating_rubric: texts.optional().describe("What each verdict means. Its keys are the allowed verdicts."),
  input_variables: z
    .array(z.string().regex(/^[_a-zA-Z]\w*\??$/, "Use letters, digits and _; `columns` maps other names."))
    .optional()
    .describe("The columns shown beside the response. One that ends in ? is shown where a row has it."),
  show_steps: z
    .boolean()
    .optional()
    .describe(
      "Shows the turn's tool calls and results, where a row has any. Default: if the prompt or context is shown.",
    ),
  instruction: z.string().optional().describe("Replaces the opening paragraph."),
  metric_definition: z.string().optional().describe("What the metric stands for."),
  evaluation_steps: texts.optional().describe("Replaces the steps that the judge is told to take."),
  few_shot_examples: z.array(z.string()).optional().describe("Worked examples."),
});

export type TemplateFields = z.output<typeof templateFields>;

export const templateOption = z
  .string()
  .min(1)
  .optional()
  .describe("A whole prompt with {column} variables, in place of `criteria`.");

const POINTWISE = {
  instruction:
    "You are reviewing a response that an AI model wrote. Rate it by the criteria below, and by nothing else.",
  evaluation_steps: {
    1: "Read all the material.",
    2: "For each criterion, note what in the response meets it and what falls short.",
    3: "Give the rating that these notes support. Length and a confident tone earn nothing by themselves.",
  },
};

const PAIRWISE = {
  instruction:
    "You are comparing two responses that AI models wrote, A and B. " +
    "Decide which does better by the criteria below, and by nothing else.",
  rating_rubric: {
    A: "Response A meets the criteria better.",
    B: "Response B meets the criteria better.",
    TIE: "They meet the criteria about equally well, or equally badly.",
  },
  evaluation_steps: {
    1: "Read all the material.",
    2: "Check response A against each criterion, and then response B.",
    3: "Weigh the differences. Coming first, length and a confident tone earn nothing by themselves.",
  },
};

export function pointwiseTemplate(fields: TemplateFields): string {
  return layOut(fields, POINTWISE, [["Response", "response"]]);
}

export function pairwiseTemplate(
  fields: TemplateFields,
  baseline = "baseline_model_response",
  candidate = "response",
): string {
  return layOut(fields, PAIRWISE, [
    ["Response A", baseline],
    ["Response B", candidate],
  ]);
}

/** Refuses a metric that has both a whole template and its parts, or neither. */
export function checkPrompt(options: TemplateFields & { template?: string }, name: string): void {
  const part = templateFields.keyof().options.find((key) => options[key] !== undefined);
  if (options.template !== undefined && part !== undefined) {
    throw badMetric(
      name,
      `\`template\` is the whole prompt: write \`${part}\` into it, or use \`criteria\`.`,
    );
  }
  if (options.template === undefined && Object.keys(options.criteria ?? {}).length === 0) {
    throw badMetric(name, "give `criteria`, or a `template`.");
  }
}

export function badMetric(name: string, problem: string): Refusal {
  return new Refusal("bad_spec", `Metric ${name}: ${problem}`);
}

function layOut(
  fields: TemplateFields,
  defaults: TemplateFields,
  responses: [heading: string, variable: string][],
): string {
  const inputs = [...new Set(fields.input_variables)]
    .filter((variable) => !responses.some(([, response]) => response === variable))
    .map((variable) => [headingOf(variable), variable]);
  const rubric = Object.entries(fields.rating_rubric ?? defaults.rating_rubric ?? {});
  const sections = [
    ["Task", fields.instruction ?? defaults.instruction],
    ["Definition", fields.metric_definition],
    ["Criteria", listed(Object.entries(fields.criteria ?? {}))],
    // An object puts "0" and "1" before "-1", so scores need sorting.
    ["Rating rubric", listed(rubric.toSorted(([a], [b]) => Number(b) - Number(a) || 0))],
    ["Steps", listed(Object.entries(fields.evaluation_steps ?? defaults.evaluation_steps ?? {}))],
    ["Examples", fields.few_shot_examples?.join("\n\n")],
    ...inputs.map(([heading, variable]) => [heading, `{${variable}}`]),
  ];
  const shown = (names: RegExp): boolean => fields.input_variables?.some((name) => names.test(name)) ?? false;
  const hasSteps =
    (fields.show_steps ?? shown(/^(prompt|context)\??$/)) && !shown(/^(steps|conversation)\??$/);
  return [
    ...sections.map(([heading, body]) => (body ? `# ${heading}\n${body}\n\n` : "")),
    hasSteps ? STEPS_SECTION : "",
    responses.map(([heading, variable]) => `# ${heading}\n{${variable}}`).join("\n\n"),
  ].join("");
}

function listed(entries: [string, string][]): string {
  return entries.map(([key, text]) => `${key}: ${text}`).join("\n");
}

function headingOf(variable: string): string {
  const words = variable.replace("?", "").replaceAll("_", " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}
