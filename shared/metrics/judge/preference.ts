import { z } from "zod";
import { RowFailure } from "../../util/errors.ts";
import { askForJson, objectSchema, readJson, type ReplyForm } from "./reply.ts";

export interface Preference {
  explanation: string;
  /** 1 for the response shown first, -1 for the second, 0 for a tie. */
  vote: number;
}

/** Templates written for Vertex AI call a tie SAME. */
export const VOTES: ReadonlyMap<string, number> = new Map([
  ["A", 1],
  ["B", -1],
  ["TIE", 0],
  ["SAME", 0],
]);

const reply = z.object({ explanation: z.string(), choice: z.string() });

export function preferenceForm(language: string | undefined): ReplyForm<Preference> {
  return {
    instruction: askForJson(
      '{"explanation": "<your reasons, in a few sentences>", "choice": "<A, B or TIE>"}',
      "Reason first, then decide. Call the response that stands first above A, and the other one B. " +
        "The choice names the better one, or is TIE if neither is better.",
      language,
    ),
    schema: objectSchema({
      explanation: { type: "string" },
      choice: { type: "string", enum: ["A", "B", "TIE"] },
    }),
    read(text) {
      const { explanation, choice } = readJson(text, reply);
      const vote = VOTES.get(choice.trim().toUpperCase());
      if (vote !== undefined) return { explanation, vote };
      const given = JSON.stringify(choice.slice(0, 50).toWellFormed());
      throw new RowFailure("out_of_range", `the judge chose ${given}, which is not A, B or TIE`);
    },
  };
}

/** The median lean of `count` samples, if the missing ones cannot change it. Half a lean counts as one. */
export function decidedVote(preferences: readonly Preference[], count: number): number | undefined {
  const [lowest, highest] = [-1, 1].map((missing) => {
    const votes = Array.from({ length: count }, (_, place) => preferences[place]?.vote ?? missing);
    votes.sort((a, b) => a - b);
    return Math.sign(votes[(count - 1) >> 1]! + votes[count >> 1]!);
  });
  return lowest === highest ? lowest : undefined;
}
