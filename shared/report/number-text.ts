/** Numbers as the terminal and plain-text exports write them. */

export const count = (value: number): string => String(value).replace(/\B(?=(\d{3})+$)/g, ",");

export function decimal(value: number | null | undefined): string {
  return value === null || value === undefined ? "-" : value.toFixed(4);
}

/** Enough digits to see why a gate's close check went as it did. */
export const precise = (value: number): string => String(Number(value.toPrecision(6)));

export function duration(seconds: number): string {
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function dollars(usd: number): string {
  if (usd > 0 && usd < 0.0001) return "under $0.0001";
  return `$${usd.toFixed(usd > 0 && usd < 1 ? 4 : 2)}`;
}
