/** What all judge metrics share: their options, and building and sending a prompt for a row. */
import { z } from "zod";
import type { Row } from "../../dataset/rows/row.ts";
import { requiredVariablesOf, variablesOf } from "../../dataset/rows/template.ts";
import { generationSettings } from "../../models/generation.ts";
import type { PlannedCall } from "../../models/model.ts";
import { finishAll, unlessFailed } from "../../util/errors.ts";
import { idOf } from "../../util/hash.ts";
import type { AsyncMetric, MetricContext, Services } from "../metric.ts";
import { judgeDefaults } from "./defaults.ts";
import { fenceNotice, fillFenced, type Tags } from "./fence.ts";
import { rawForm, readInForm, type ReplyForm } from "./reply.ts";
import { judgedValue, judgedValues, STEPS_SECTION } from "./row-values.ts";

/** The options that every judge metric has. */
export const judgeOptions = judgeDefaults.extend({
  system_instruction: z.string().optional().describe("Sent to the judge as its system instruction."),
  generation: generationSettings.optional().describe("The judge's generation settings."),
});

export type JudgeOptions = z.output<typeof judgeOptions>;

/** A judge's settings: the metric's own options, with the spec's `judge` key as defaults. */
export type Judge = JudgeOptions & { model: string };

export function judgeOf(options: JudgeOptions, { judge }: MetricContext): Judge {
  return {
    model: options.model ?? judge.model,
    samples: options.samples ?? judge.samples,
    rpm: options.rpm ?? judge.rpm,
    language: options.language ?? judge.language,
    system_instruction: options.system_instruction,
    generation: options.generation,
  };
}

type Values = ReadonlyMap<string, string>;

const TYPICAL_OUTPUT_TOKENS = 250;

/** One thing that a judge is asked about each row. */
export class Question<Reply> {
  readonly #judge: Judge;
  readonly #template: string;
  readonly #form: ReplyForm<Reply>;
  readonly #tags: Tags | undefined;

  constructor(judge: Judge, template: string, form: ReplyForm<Reply>, tags?: Tags) {
    this.#judge = judge;
    this.#template = template;
    this.#form = form;
    this.#tags = tags;
  }

  /** A hash of the prompt and settings, without the row's text, for the metric's signature. */
  get hash(): string {
    const { system_instruction, generation = {} } = this.#judge;
    const settings = Object.entries(generation).toSorted(([a], [b]) => (a < b ? -1 : 1));
    // Rows without steps never show that section, and their scores stay comparable with those from before it.
    const template = this.#template.replace(STEPS_SECTION, "");
    return idOf(template, fenceNotice(""), this.#form.instruction, system_instruction, settings);
  }

  valuesOf(row: Row): Map<string, string> {
    return judgedValues(row, this.#template);
  }

  /** The values for planning, with placeholders for columns that inference has not filled yet. */
  expectedValuesOf(row: Row): Map<string, string> {
    return new Map(
      variablesOf(this.#template).flatMap((variable): [string, string][] => [
        ...(unlessFailed(() => judgedValue(row, this.#template, variable)) ?? [
          [variable.name, `(the row's ${variable.name})`],
        ]),
      ]),
    );
  }

  /** Returns a function that requests the sample with a given number. */
  sampler(values: Values, { models }: Services): (sample: number) => Promise<Reply> {
    const { model, system_instruction, generation, rpm } = this.#judge;
    const request = {
      model,
      system: system_instruction,
      messages: [{ role: "user" as const, text: this.#prompt(values) }],
      responseSchema: this.#form.schema,
      generation,
    };
    return (sample) =>
      models.ask(request, {
        parse: ({ text }) => readInForm(text, this.#form, values.values()),
        cache: { sample },
        rpm,
      });
  }

  plan(values: Values, times: number, outputTokens = TYPICAL_OUTPUT_TOKENS): PlannedCall {
    const { model, system_instruction, rpm } = this.#judge;
    const prompt = [system_instruction, this.#prompt(values)].filter(Boolean).join("\n\n");
    return { model, prompt, times, outputTokens, rpm };
  }

  #prompt(values: Values): string {
    return `${fillFenced(this.#template, values, this.#tags)}\n\n${this.#form.instruction}`.trimEnd();
  }
}

export const rawOutputOption = z
  .boolean()
  .default(false)
  .describe("Asks for no format, and gives the judge's texts in place of a score.");

/**
 * The metric for `raw_output`, which returns the replies unparsed. It never swaps the order, as readers could not
 * tell.
 */
export function rawMetric(judge: Judge, template: string, tags?: Tags): AsyncMetric {
  const question = new Question(judge, template, rawForm, tags);
  const samples = judge.samples ?? 1;
  return {
    kind: "model",
    inputs: requiredVariablesOf(template),
    template,
    signature: { judge: judge.model, samples, raw_output: true, prompt: question.hash },
    plannedCalls: (row) => [question.plan(question.expectedValuesOf(row), samples)],
    async score(row, services) {
      const numbers = Array.from({ length: samples }, (_, sample) => sample);
      const texts = await finishAll(numbers, question.sampler(question.valuesOf(row), services));
      return { status: "not_applicable", reason: "raw output", details: { raw_output: texts } };
    },
  };
}
