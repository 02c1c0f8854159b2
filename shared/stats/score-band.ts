/** Names the slice that a score falls in, for a `slice_by` that names a metric. */

const BANDS = 4;
const MAX_WHOLE_SCORE = 10;

/** The metric that a `slice_by` entry may name, as `NAME` or `NAME/score`. */
export function slicedMetricName(entry: string): string {
  return entry.replace(/\/score$/, "");
}

/**
 * The ends of the range are slices of their own, and so are the whole numbers of a short scale. Other scores fall
 * in a quarter of the range or, without a range, in a band of their first digit, such as `200 to 300`.
 */
export function scoreBand(score: number, range: readonly [number, number] | null | undefined): string {
  const isShortScale = (range ? range[1] - range[0] : Math.abs(score)) <= MAX_WHOLE_SCORE;
  if (range?.includes(score) || (isShortScale && Number.isInteger(score))) return String(score);
  const start = range?.[0] ?? 0;
  const width = range ? (range[1] - start) / BANDS : 10 ** Math.floor(Math.log10(Math.abs(score)));
  const band = Math.floor(rounded((score - start) / width));
  const low = range ? Math.min(band, BANDS - 1) : band;
  return `${rounded(start + low * width)} to ${rounded(start + (low + 1) * width)}`;
}

/** Whether `scoreBand` could have given this text. */
export function isScoreBand(text: string): boolean {
  return /^-?\d+(?:\.\d+)?(?:e[-+]\d+)?(?: to [-+.e\d]+)?$/.test(text);
}

function rounded(value: number): number {
  return Number(value.toPrecision(12));
}
