/** Formats numbers for the terminal and for plain-text exports. */

export const count = (value: number): string => String(value).replace(/\B(?=(\d{3})+$)/g, ",");

export const plural = (amount: number, noun: string): string =>
  `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export function decimal(value: number | null | undefined): string {
  return value === null || value === undefined ? "-" : value.toFixed(placesOf(value));
}

/** Four places, or as many as show two digits of a small amount, such as the cost of one call. */
function placesOf(value: number): number {
  const size = Math.abs(value);
  if (size < 1e-8 || size >= 0.001) return 4;
  return Math.max(4, size.toFixed(1 - Math.floor(Math.log10(size))).replace(/0+$/, "").length - 2);
}

/** As `decimal`, with more places only where rounding would hide on which side of a limit the value lies. */
export function decimalBeside(value: number, limits: number[] = [0]): string {
  const keepsSides = (text: string): boolean =>
    limits.every((limit) => Math.sign(Number(text) - limit) === Math.sign(value - limit));
  const texts = [4, 5, 6, 7, 8, 9].map((places) => value.toFixed(Math.max(places, placesOf(value))));
  return texts.find(keepsSides) ?? decimal(Number(texts[0]));
}

export function signed(value: number): string {
  const text = decimalBeside(value);
  return Number(text) > 0 ? `+${text}` : text;
}

export function duration(seconds: number): string {
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function dollars(usd: number): string {
  if (usd > 0 && usd < 0.0001) return "under $0.0001";
  return `$${usd.toFixed(usd > 0 && usd < 1 ? 4 : 2)}`;
}
