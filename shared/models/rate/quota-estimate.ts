/**
 * Estimates a model's quota, in calls a minute. As in TCP Westwood, the estimate is the rate that was accepted before a
 * 429. As in CUBIC, the allowed rate stays near it for a while and then climbs ever faster, in case the quota has grown.
 */
import { MINUTE, SECOND } from "../../util/clock.ts";

interface Calls {
  since: number;
  accepted: number;
  refused?: number;
}

/** A period of calls that ended in a quota's 429, including the pause that followed. */
interface Period extends Calls {
  until: number;
  /** The rate in force when the 429 came; left out if there was none. */
  rpm?: number;
  /** How often the pause was guessed, as a 429 named no wait. It is the exponent of the backoff. */
  strikes: number;
}

/** The stored rate-limit state of one model, which all processes share. */
export interface RateState {
  /** The time at which the latest lease ends, and the next one can start. */
  nextAt: number;
  current?: Calls;
  last?: Period;
  /** The `rpm` that a spec set. While it is in use, it also limits runs with `rpm: auto`. */
  stated?: { rpm: number; until: number };
}

/** The calls of one process and its latest 429 from a quota, since it last updated the shared state. */
export interface Observations {
  /** When calls were sent: 1 for each, and -1 for each that then got a 429. */
  sends: { at: number; count: 1 | -1 }[];
  rateLimit?: { sentAt: number; at: number; waitMs?: number; rpm?: number };
}

/** The share of a set `rpm` to aim for. Calls arrive less evenly than they are sent, so the full rate would exceed it. */
const HEADROOM = 0.98;
/** The longest backoff for a 429 that names no wait. A longer one would miss the quota's return. */
const LONGEST_GUESSED_PAUSE_MS = 8 * SECOND;
/**
 * One period may mislead, since an outage or another user's burst looks just like a small quota. So it cuts the rate by
 * at most this factor, and the rate has doubled after this many times its length, or a minute if that is sooner.
 */
const DOUBT = 2;
/** This many random refusals at the estimated rate show that the rate was not their cause. The estimate is dropped. */
const REFUSALS_TO_UNDO = 16;

export function withObservations(state: RateState, { sends, rateLimit }: Observations): RateState {
  let { current, last } = structuredClone(state);
  for (const { at, count } of sends) {
    if (last && at < last.until) {
      last.accepted += count;
      if (last.rpm === undefined) last.since = Math.min(last.since, at);
    } else {
      current ??= { since: at, accepted: 0 };
      current.accepted += count;
      if (count < 0) current.refused = (current.refused ?? 0) + 1;
    }
  }
  if (!rateLimit) return { ...state, current, last };

  const { sentAt, at, waitMs, rpm } = rateLimit;
  const isAfterPause = !last || sentAt >= last.until;
  // If nothing was accepted since the pause, it was too short, and the same period goes on.
  if (!last || (isAfterPause && current && current.accepted > 0))
    last = { since: sentAt, accepted: 0, ...current, until: 0, rpm, strikes: 0 };
  if (waitMs !== undefined) last.until = Math.max(last.until, at + waitMs);
  else if (isAfterPause) last.until = guessedEnd(last.since, at, last.strikes++);
  else return { ...state, current, last };
  // Leases from before the pause are void, so the next one starts at its end.
  return { ...state, nextAt: last.until, current: isAfterPause ? undefined : current, last };
}

/** Exponential backoff. Most quotas count by the minute, so one pause ends just after the period's first minute. */
function guessedEnd(since: number, now: number, strikes: number): number {
  const end = now + Math.min(SECOND * 2 ** strikes, LONGEST_GUESSED_PAUSE_MS);
  return now < since + MINUTE ? Math.min(end, since + MINUTE + SECOND / 10) : end;
}

/** Infinity while nothing is known to limit the model. */
export function allowedRpm({ current, last, stated }: RateState, now: number): number {
  const statedRpm = stated && now < stated.until ? stated.rpm * HEADROOM : Infinity;
  const isUndone = (current?.refused ?? 0) >= REFUSALS_TO_UNDO;
  return Math.min(statedRpm, last && !isUndone ? estimatedRpm(last, now) : Infinity);
}

function estimatedRpm({ since, until, accepted, rpm }: Period, now: number): number {
  const length = Math.max(until - since, 1);
  const age = Math.max(0, now - until) / Math.min(DOUBT * length, MINUTE);
  if (age > 2 || (rpm === undefined && accepted <= 0)) return Infinity;
  // With no earlier rate to go by, the least is a call a second.
  const least = rpm === undefined ? MINUTE / SECOND : Math.max(1, rpm / DOUBT);
  return Math.max(least, (accepted * MINUTE) / length) * 2 ** (age ** 3);
}
