import { observe, type AlertChange, type Detector } from "../../shared/stats/drift.ts";
import type { Random, Scores } from "./simulation.ts";

/** Feeds a detector, and gives each change with the number of these events that it took. */
export function feed(detector: Detector, scores: Scores, events: number, random: Random) {
  const changes: (AlertChange & { after: number })[] = [];
  for (let after = 1; after <= events; after++) {
    const change = observe(detector, scores.at(random()));
    if (change) changes.push({ ...change, after });
  }
  return changes;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1]!;
}
