/** Reads a pairwise judge's votes, and combines those of both orders into a score. */
import { z } from "zod";
import { RowFailure } from "../../util/errors.ts";
import type { Extras, Scored, Sums } from "../metric.ts";
import { askForJson, objectSchema, readJson, type ReplyForm } from "./reply.ts";

export interface Preference {
  explanation: string;
  /** 1 for the response shown first, -1 for the second, 0 for a tie. */
  vote: number;
}

/** The vote for each choice. Templates written for Vertex AI call a tie SAME. */
export const VOTES: ReadonlyMap<string, number> = new Map([
  ["A", 1],
  ["B", -1],
  ["TIE", 0],
  ["SAME", 0],
]);

const reply = z.object({ explanation: z.string().default("(no explanation)"), choice: z.string() });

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

/** The median vote of `count` samples, if the missing ones cannot change it. A median of ±0.5 counts as ±1. */
export function decidedVote(preferences: readonly Preference[], count: number): number | undefined {
  const [lowest, highest] = [-1, 1].map((missing) => {
    const votes = Array.from({ length: count }, (_, place) => preferences[place]?.vote ?? missing);
    votes.sort((a, b) => a - b);
    return Math.sign(votes[(count - 1) >> 1]! + votes[count >> 1]!);
  });
  return lowest === highest ? lowest : undefined;
}

type Author = "BASELINE" | "CANDIDATE";
type Choice = Author | "TIE";

/** Which response stands first, as A, and which second, as B. */
export type Order = readonly [Author, Author];

/** The judge's samples for one order, and their median vote. */
interface OrderResult {
  order: Order;
  vote: number;
  preferences: Preference[];
}

const SCORES: Record<Choice, number> = { CANDIDATE: 1, TIE: 0.5, BASELINE: 0 };

function choiceOf(order: Order, vote: number): Choice {
  return vote === 0 ? "TIE" : order[vote > 0 ? 0 : 1];
}

/** A response wins only if it wins in every order. */
export function conclude(results: OrderResult[]): Scored {
  const choices = results.map(({ order, vote }) => choiceOf(order, vote));
  const consistent = new Set(choices).size === 1;
  const choice = consistent ? choices[0]! : "TIE";

  // "A" and "B" cannot be replaced safely in prose ("A longer answer…"), so each explanation gets a legend.
  const explanations = new Map<Choice, string>();
  for (const { order, preferences } of results) {
    for (const { vote, explanation } of preferences) {
      const said = choiceOf(order, vote);
      if (!explanations.has(said))
        explanations.set(said, `[A = ${order[0]}, B = ${order[1]}] ${explanation}`);
    }
  }
  const agreed = consistent ? explanations.get(choice) : undefined;
  return scored(choice, agreed ?? [...explanations.values()].join("\n\n"), results);
}

/** The result for two identical responses: a tie, without a call, since any preference would be noise. */
export function identical(): Scored {
  return scored("TIE", "The two responses are identical.", []);
}

function scored(choice: Choice, explanation: string, results: OrderResult[]): Scored {
  const byOrder = results.map(({ order, vote }) => [
    `${order[0].toLowerCase()}_first`,
    choiceOf(order, vote),
  ]);
  const [one, other] = byOrder.map(([, said]) => said);
  const flipped = other !== undefined;
  return {
    status: "scored",
    score: SCORES[choice],
    details: { explanation, pairwise_choice: choice, ...Object.fromEntries(byOrder) },
    counts: [
      choice === "CANDIDATE",
      choice === "BASELINE",
      choice === "TIE",
      flipped,
      flipped && one === other,
    ].map(Number),
  };
}

export function summarize({ scored: rows, counts }: Sums): Extras {
  const [candidate = 0, baseline = 0, ties = 0, flipped = 0, consistent = 0] = counts;
  const share = (part: number, whole: number): number | null => (whole === 0 ? null : part / whole);
  return {
    summary: {
      candidate_model_win_rate: share(candidate, rows),
      baseline_model_win_rate: share(baseline, rows),
      tie_rate: share(ties, rows),
      position_consistency: share(consistent, flipped),
    },
  };
}
