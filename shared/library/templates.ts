/** The library's classes for a judge's prompt template, and the texts of the prebuilt ones. */
import { pairwiseTemplate, pointwiseTemplate, type TemplateFields } from "../metrics/judge/criteria.ts";
import { qualities } from "../metrics/judge/qualities.ts";
import { type CamelCased, snakeCased } from "./spelling.ts";

export type TemplateOptions = CamelCased<TemplateFields> & { criteria: Record<string, string> };

/** A judge's prompt in parts. `toString` lays them out. */
export abstract class PromptTemplate {
  readonly fields: TemplateFields;

  constructor(options: TemplateOptions) {
    this.fields = snakeCased(options);
  }

  abstract toString(): string;
}

/** The keys of `ratingRubric` are the allowed scores. */
export class PointwiseMetricPromptTemplate extends PromptTemplate {
  toString(): string {
    return pointwiseTemplate(this.fields);
  }
}

/** The keys of `ratingRubric` are A, B and SAME or TIE. */
export class PairwiseMetricPromptTemplate extends PromptTemplate {
  toString(): string {
    return pairwiseTemplate(this.fields);
  }
}

export const PREBUILT_TEMPLATES: ReadonlyMap<string, string> = new Map(
  qualities.flatMap(({ name, criteria, input_variables, show_steps, rating_rubric }) => [
    [name, pointwiseTemplate({ criteria, input_variables, show_steps, rating_rubric })],
    [`pairwise_${name}`, pairwiseTemplate({ criteria, input_variables, show_steps })],
  ]),
);
