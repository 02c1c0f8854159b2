/** The `pointwise` metric, in which a judge rates each response on a scale. */
import { z } from "zod";
import { requiredVariablesOf, variablesOf } from "../../dataset/rows/template.ts";
import { RowFailure } from "../../util/errors.ts";
import { defineMetric } from "../metric.ts";
import { badMetric, checkPrompt, pointwiseTemplate, templateFields, templateOption } from "./criteria.ts";
import { judgeOf, judgeOptions, Question, rawMetric, rawOutputOption } from "./judge.ts";
import { askForJson, objectSchema, readJson, type ReplyForm } from "./reply.ts";
import { expectedCalls, medianSample, oddCount } from "./sampling.ts";

const pointwiseOptions = judgeOptions.extend({
  ...templateFields.shape,
  template: templateOption,
  scale: z
    .tuple([z.number(), z.number()])
    .optional()
    .describe("Allows any number from the first to the second."),
  scores: z.array(z.number()).optional().describe("Allows only these numbers."),
  better: z
    .union([z.enum(["higher", "lower"]), z.strictObject({ near: z.number() })])
    .default("higher")
    .describe("Which scores are the good ones."),
  raw_output: rawOutputOption,
});

export const pointwise = defineMetric({
  name: "pointwise",
  description: "A judge rates each response, by your criteria or your whole prompt.",
  options: pointwiseOptions,
  create(options, context) {
    checkPrompt(options, context.name);
    const template = options.template ?? pointwiseTemplate(options);
    if (variablesOf(template).length === 0) {
      throw badMetric(
        context.name,
        "the template shows nothing of the row: add a variable such as {response}.",
      );
    }
    const judge = judgeOf(options, context);
    if (options.raw_output) return rawMetric(judge, template);

    const scale = scaleOf(options, context.name);
    const question = new Question(judge, template, ratingForm(scale, judge.language));
    const samples = oddCount(judge.samples);
    return {
      kind: "model",
      inputs: requiredVariablesOf(template),
      range: scale.range,
      better: options.better,
      template,
      signature: { judge: judge.model, samples, scale: scale.range ?? "any", prompt: question.hash },
      plannedCalls: (row) => [question.plan(question.expectedValuesOf(row), expectedCalls(samples))],
      async score(row, services) {
        const draw = question.sampler(question.valuesOf(row), services);
        const { score, explanation } = await medianSample(samples, draw, (rating) => rating.score);
        return { status: "scored", score, details: { explanation } };
      },
    };
  },
});

function scaleOf(
  { scale, scores, rating_rubric }: z.output<typeof pointwiseOptions>,
  name: string,
): RatingScale {
  if (scores && (scale || rating_rubric)) {
    throw badMetric(name, "`scores` goes with neither `scale` nor `rating_rubric`: keep one.");
  }
  const keys = Object.keys(rating_rubric ?? {});
  const word = keys.find((key) => !NUMERAL.test(key));
  if (word !== undefined) {
    throw badMetric(name, `the keys of \`rating_rubric\` are its scores, and "${word}" is not a number.`);
  }
  const listed = [...new Set(scores ?? keys.map(Number))].toSorted((a, b) => a - b);

  if (scale) {
    const [lowest, highest] = scale;
    if (lowest >= highest) throw badMetric(name, "write `scale` as [lowest, highest].");
    if (listed.some((score) => score < lowest || score > highest)) {
      throw badMetric(name, "`rating_rubric` has a score outside `scale`.");
    }
    return { range: scale };
  }
  if (!scores && !rating_rubric) return {};
  if (listed.length < 2) throw badMetric(name, "the judge needs at least two scores to choose from.");
  return { range: [listed[0]!, listed.at(-1)!], scores: listed };
}

/** With neither key, any finite number is a score. */
interface RatingScale {
  range?: readonly [number, number];
  /** The only scores allowed, in rising order. */
  scores?: readonly number[];
}

interface Rating {
  explanation?: string | undefined;
  score: number;
}

const NUMERAL = /^\s*[-+]?\d+(\.\d+)?\s*$/;

const rating = z.object({
  explanation: z.string().optional(),
  score: z.union([z.number(), z.string().regex(NUMERAL).transform(Number)]),
});

export function ratingForm(scale: RatingScale, language: string | undefined): ReplyForm<Rating> {
  const { allowed, allows, schema } = rulesOf(scale);
  return {
    instruction: askForJson(
      '{"explanation": "<your reasons, in a few sentences>", "score": <number>}',
      `Reason first, then decide. The score is ${allowed}.`,
      language,
    ),
    schema: objectSchema({ explanation: { type: "string" }, score: schema }),
    read(text) {
      const reply = readJson(text, rating);
      if (allows(reply.score)) return reply;
      throw new RowFailure("out_of_range", `the judge gave ${reply.score}, which is not ${allowed}`);
    },
  };
}

function rulesOf({ range, scores }: RatingScale): {
  allowed: string;
  allows: (score: number) => boolean;
  schema: object;
} {
  if (scores) {
    return {
      allowed: `one of ${scores.join(", ")}`,
      allows: (score) => scores.includes(score),
      schema: { type: scores.every(Number.isInteger) ? "integer" : "number", enum: scores },
    };
  }
  if (range) {
    const [minimum, maximum] = range;
    return {
      allowed: `a number from ${minimum} to ${maximum}`,
      allows: (score) => score >= minimum && score <= maximum,
      schema: { type: "number", minimum, maximum },
    };
  }
  return { allowed: "a number", allows: Number.isFinite, schema: { type: "number" } };
}
