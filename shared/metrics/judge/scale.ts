import { z } from "zod";
import { RowFailure } from "../../util/errors.ts";
import { askForJson, objectSchema, readJson, type ReplyForm } from "./reply.ts";

/** With neither key, any finite number is a score. */
export interface RatingScale {
  range?: readonly [number, number];
  /** The only scores allowed, in rising order. */
  scores?: readonly number[];
}

export interface Rating {
  explanation: string;
  score: number;
}

export const NUMERAL = /^\s*[-+]?\d+(\.\d+)?\s*$/;

const rating = z.object({
  explanation: z.string(),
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
