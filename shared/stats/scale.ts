/** The range and direction of a metric's scores. */
import type { Range } from "./interval.ts";

/** Every `Metric` has these fields. */
export interface Scale {
  range?: Range;
  /** Default: higher. */
  better?: "higher" | "lower" | { near: number };
}

/** What a failed row counts as in a gate; null if the scale has no worst score. */
export function worstScore({ range, better = "higher" }: Scale): number | null {
  if (!range) return null;
  const [low, high] = range;
  if (typeof better === "object") return high - better.near > better.near - low ? high : low;
  return better === "higher" ? low : high;
}
