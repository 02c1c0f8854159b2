/** A fake server's rules for refusing calls, and the measure of a quota's use. */
import { randomAt } from "../../shared/stats/random.ts";

export interface QuotaOptions {
  calls: number;
  /** Default: a minute. */
  windowMs?: number;
  /** How the calls are counted. Default: sliding. */
  kind?: "sliding" | "fixed" | "bucket";
}

/** Returns a function that admits a call with 0, or else says in how many milliseconds it would. */
export function createQuota({ calls, windowMs = 60_000, kind = "sliding" }: QuotaOptions) {
  const admitted: number[] = [];
  let first: number | undefined;
  let fullAt = 0;
  return (now: number): number => {
    if (kind === "bucket") {
      const next = Math.max(fullAt, now) + windowMs / calls;
      if (next - now > windowMs) return next - now - windowMs;
      fullAt = next;
      return 0;
    }
    first ??= now;
    const waitMs = (admitted.at(-calls) ?? -Infinity) + windowMs - now;
    if (waitMs > 0) return waitMs;
    admitted.push(kind === "fixed" ? now - ((now - first) % windowMs) : now);
    return 0;
  };
}

/** Refuses this share of calls, whatever their rate, from the time `from` on. */
export function refuseAtRandom(share: number, seed = 0, from = 0) {
  let place = seed * 1e7 + 5e6;
  return (now: number) => Number(now >= from && randomAt(place++) < share);
}

/**
 * The lowest share of a quota that was used, at any second from the 30th on. `times` are those of the accepted calls,
 * from the first. `initial` is what the quota allows on top of its rate, as a bucket that starts full does.
 */
export function lowestUse(times: number[], rpm: number, seconds: number, initial = 0): number {
  const useBy = (second: number) =>
    times.filter((at) => at <= second * 1000).length / (initial + (rpm * second) / 60);
  const first = Math.min(30, seconds);
  return Math.min(...Array.from({ length: seconds - first + 1 }, (_, i) => useBy(first + i)));
}
