/** What an alert shows of the scores behind it. */
import { badnessOf, type Direction } from "../../metrics/metric.ts";

export const EVIDENCE_KEPT = 10;

/** Keeps the ids of the latest events that were worse than `level`. */
export function addEvidence(
  evidence: string[],
  id: string,
  score: number,
  level: number,
  better: Direction,
): void {
  if (badnessOf(score, better) > badnessOf(level, better) && evidence.push(id) > EVIDENCE_KEPT)
    evidence.shift();
}

export const brief = (value: number): number => Number(value.toPrecision(3));
