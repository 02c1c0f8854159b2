/** Estimates a model's quota, in calls a minute, from the calls that it accepted before a 429. */
import { MINUTE, SECOND } from "../../util/clock.ts";

interface AcceptedCalls {
  since: number;
  accepted: number;
}

/** A period of calls that ended in a 429, including the pause that followed. */
interface Period extends AcceptedCalls {
  until: number;
  /** The rate in force when the 429 came; left out if there was none. */
  rpm?: number;
  /** How many pauses in a row ended in another 429. It is the exponent of the backoff. */
  strikes: number;
  /** By how much the pause may have been too long. Servers round up to a second; our own backoff is less exact. */
  slackMs?: number;
}

/** The stored rate-limit state of one model, which all processes share. */
export interface RateState {
  /** The time at which the latest lease ends, and the next one can start. */
  nextAt: number;
  current?: AcceptedCalls;
  last?: Period;
  /** The `rpm` that a spec set. While it is in use, it also limits runs with `rpm: auto`. */
  stated?: { rpm: number; until: number };
}

/** The calls and the latest 429 of one process, since it last updated the shared state. */
export interface Observations {
  /** When calls were sent: 1 for each, and -1 for each that then got a 429. */
  sends: { at: number; count: 1 | -1 }[];
  rateLimit?: { sentAt: number; at: number; waitMs?: number; rpm?: number };
}

/** The share of a limit to aim for. Calls arrive less evenly than they are sent, so the full rate would exceed it. */
const HEADROOM = 0.98;
/** The lowest estimate after a first 429, which may only mean that someone else had used up the quota. */
const LOWEST_FIRST_GUESS = 60;
/** The longest backoff for a 429 that names no delay. A longer one would miss the quota's return. */
const LONGEST_GUESSED_PAUSE_MS = 8 * SECOND;
/** An estimate doubles within this time, since an outage or another user's burst looks just like a small quota. */
const MAX_DOUBLING_MS = 2 * MINUTE;

export function withObservations(state: RateState, { sends, rateLimit }: Observations): RateState {
  let { current, last } = structuredClone(state);
  for (const { at, count } of sends) {
    if (last && at < last.until) {
      last.accepted += count;
      if (last.rpm === undefined) last.since = Math.min(last.since, at);
    } else {
      current ??= { since: at, accepted: 0 };
      current.accepted += count;
    }
  }
  if (!rateLimit) return { ...state, current, last };

  const isNewPeriod = !last || rateLimit.sentAt >= last.until;
  if (!last || (isNewPeriod && current && current.accepted > 0)) {
    last = { since: rateLimit.sentAt, accepted: 0, ...current, until: 0, rpm: rateLimit.rpm, strikes: 0 };
  } else if (isNewPeriod) {
    last.strikes++;
  }
  const guessMs = isNewPeriod ? Math.min(SECOND * 2 ** last.strikes, LONGEST_GUESSED_PAUSE_MS) : 0;
  if (isNewPeriod) last.slackMs = rateLimit.waitMs === undefined ? guessMs : SECOND;
  last.until = Math.max(last.until, rateLimit.at + (rateLimit.waitMs ?? guessMs));
  // Leases from before the pause are void, so the next one starts at its end.
  return { ...state, nextAt: last.until, current: isNewPeriod ? undefined : current, last };
}

/** Infinity while nothing is known to limit the model. */
export function allowedRpm({ last, stated }: RateState, now: number): number {
  const statedRpm = stated && now < stated.until ? stated.rpm * HEADROOM : Infinity;
  return Math.min(statedRpm, last ? learnedRpm(last, now) : Infinity);
}

/**
 * The estimated quota: the calls accepted over the period and its pause. The rate returns to just under that, stays
 * there, and then climbs ever faster in case the quota has grown. An estimate from a short period expires sooner.
 */
function learnedRpm({ since, until, accepted, rpm, slackMs = SECOND }: Period, now: number): number {
  const length = Math.max(until - since, SECOND / 10);
  const age = Math.max(0, now - until);
  const staleness = age / Math.min(4 * length, MAX_DOUBLING_MS);
  if (staleness > 2 || (rpm === undefined && accepted <= 0)) return Infinity;

  const floor = rpm === undefined ? LOWEST_FIRST_GUESS : rpm / 2;
  const rateOver = (ms: number): number =>
    Math.min(rpm ?? Infinity, Math.max(floor, (accepted * MINUTE) / ms));
  // The quota lies between these two.
  const low = rateOver(length);
  const high = rateOver(Math.max(length - slackMs, length / 2));
  const recovered = low + (high - low) * Math.min(1, age / Math.min(2 * length, 10 * SECOND));
  return Math.max(1, HEADROOM * recovered * 2 ** (staleness ** 3));
}
