import type { Extras, Scored, Sums } from "../metric.ts";
import type { Preference } from "./preference.ts";

type Author = "BASELINE" | "CANDIDATE";
type Choice = Author | "TIE";

/** Which response stands first, as A, and which second, as B. */
export type Order = readonly [Author, Author];

/** What the judge said of one order. */
export interface OrderResult {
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

  // A and B cannot be replaced safely in prose ("A longer answer…"), so each explanation gets a key instead.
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

/** Whatever a judge said of two equal texts would be noise. */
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
