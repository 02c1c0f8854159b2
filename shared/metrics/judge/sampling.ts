/** Samples a judge several times, and stops as soon as more samples could not change the result. */
import { orFailure, RowFailure } from "../../util/errors.ts";

const DEFAULT_SAMPLES = 3;

/**
 * Draws up to `count` samples, until `decide` returns a result. A failed sample counts as missing, so the result
 * stands only if it holds whatever that sample would have said.
 */
export async function sampleUntilDecided<Sample, Result>(
  count: number,
  draw: (sample: number) => Promise<Sample>,
  decide: (samples: Sample[]) => Result | undefined,
): Promise<Result> {
  const majority = majorityOf(count);
  const samples: Sample[] = [];
  const failures: RowFailure[] = [];
  for (let drawn = 0; drawn < count && count - failures.length >= majority;) {
    const round = Array.from({ length: Math.max(1, majority - samples.length) }, () => drawn++);
    for (const result of await Promise.all(round.map((sample) => orFailure(() => draw(sample))))) {
      if (result instanceof RowFailure) failures.push(result);
      else samples.push(result);
    }
    const result = samples.length >= majority ? decide(samples) : undefined;
    if (result !== undefined) return result;
  }
  throw failures[0];
}

/** The sample with the median score, of an odd `count`. */
export function medianSample<Sample>(
  count: number,
  draw: (sample: number) => Promise<Sample>,
  scoreOf: (sample: Sample) => number,
): Promise<Sample> {
  return sampleUntilDecided(count, draw, (samples) => {
    const median = decidedMedian(samples.map(scoreOf), count);
    return samples.find((sample) => scoreOf(sample) === median);
  });
}

/** The median of an odd `count` of values, if it is the same whether the missing ones are high or low. */
export function decidedMedian(values: readonly number[], count: number): number | undefined {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (count - 1) / 2;
  const missing = count - values.length;
  return sorted[middle - missing] === sorted[middle] ? sorted[middle] : undefined;
}

/**
 * Rounds the number of samples down to an odd one. An even count has two middle values: their mean may not be an
 * allowed score, and always taking the lower would bias it. Dropping the last sample picks one without bias.
 */
export function oddCount(samples = DEFAULT_SAMPLES): number {
  return samples % 2 === 0 ? samples - 1 : samples;
}

/** The mean number of calls, for cost estimates. The first samples disagree in about three rows of ten. */
export function expectedCalls(count: number): number {
  return majorityOf(count) + 0.3 * (count - majorityOf(count));
}

function majorityOf(count: number): number {
  return Math.floor(count / 2) + 1;
}
