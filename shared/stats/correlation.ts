/** Pearson's and Spearman's correlation. */
import { criticalValue, type Interval } from "./interval.ts";
import { addValue, mean, NO_MOMENTS, type Moments } from "./moments.ts";

/** The joint moments of paired values. */
export interface Joint {
  x: Moments;
  y: Moments;
  /** The sum of the products of their distances from the means. */
  cross: number;
}

export function newJoint(): Joint {
  return { x: { ...NO_MOMENTS }, y: { ...NO_MOMENTS }, cross: 0 };
}

export function addPoint(joint: Joint, x: number, y: number): void {
  if (!Number.isFinite(x) || !Number.isFinite(y)) throw new RangeError("A point needs two numbers");
  const gap = x - (mean(joint.x) ?? x);
  addValue(joint.x, x);
  addValue(joint.y, y);
  joint.cross += gap * (y - mean(joint.y)!);
}

/** Null when either side is constant. */
export function pearson({ x, y, cross }: Joint): number | null {
  if (x.m2 === 0 || y.m2 === 0) return null;
  return Math.max(-1, Math.min(1, cross / Math.sqrt(x.m2 * y.m2)));
}

/** A 95% interval by Fisher's transformation; null under four independent points. */
export function pearsonInterval(joint: Joint, independent = joint.x.n): Interval | null {
  const correlation = pearson(joint);
  if (correlation === null || independent < 4) return null;
  const margin = criticalValue(0.95, Infinity) / Math.sqrt(independent - 3);
  return [Math.tanh(Math.atanh(correlation) - margin), Math.tanh(Math.atanh(correlation) + margin)];
}

/** The correlation of the ranks, which needs all the values at once. */
export function spearman(xs: ArrayLike<number>, ys: ArrayLike<number>): number | null {
  if (xs.length !== ys.length) throw new RangeError("Every x needs a y");
  const joint = newJoint();
  const yRanks = ranksOf(ys);
  ranksOf(xs).forEach((rank, i) => addPoint(joint, rank, yRanks[i]!));
  return pearson(joint);
}

/** Tied values share the mean of their ranks. */
function ranksOf(values: ArrayLike<number>): Float64Array {
  const order = Uint32Array.from(values, (_, i) => i).sort((a, b) => values[a]! - values[b]!);
  const ranks = new Float64Array(values.length);
  for (let start = 0, end = 1; start < order.length; start = end++) {
    while (end < order.length && values[order[end]!] === values[order[start]!]) end++;
    for (let i = start; i < end; i++) ranks[order[i]!] = (start + end + 1) / 2;
  }
  return ranks;
}
