import { hash } from "node:crypto";
import type { FakeRequest } from "./model-server.ts";

/** Answers by a hash of all that it reads, so two clients get the same scores only if they ask the same. */
export function hashingJudge({ system, prompt, responseSchema }: FakeRequest): string {
  const [draw = 0, ...more] = hash("sha256", `${system}${prompt}`, "buffer");
  const { score, choice, rubrics, verdicts, claims, missing } = responseSchema?.properties ?? {};
  const explanation = "Because.";
  if (choice) return JSON.stringify({ explanation, choice: draw % 2 ? "A" : "B" });
  if (rubrics) return JSON.stringify({ rubrics: ["Is it short?", "Is it kind?", "Is it right?"] });
  if (claims) {
    const allowed = claims.items.properties.verdict.enum;
    const verdictAt = (i: number) => ({ claim: `Fact ${i}.`, evidence: "", verdict: allowed[more[i]! % 3] });
    return JSON.stringify({ claims: [0, 1, 2].map(verdictAt) });
  }
  if (verdicts) {
    const items = prompt.match(/\[\d+\] /g) ?? [];
    return JSON.stringify({
      verdicts: items.map((_, i) => ({ item: i + 1, explanation, passed: more[i]! % 2 === 0 })),
      missing: missing && (draw % 2 ? ["A lookup."] : []),
    });
  }
  if (!score) return `the gate opens ${"slowly ".repeat(draw % 4)}at dawn`;
  const scores = score.enum ?? (score.maximum === 1 ? [0, 1] : [1, 2, 3, 4, 5]);
  return JSON.stringify({ explanation, score: scores[draw % scores.length] });
}
