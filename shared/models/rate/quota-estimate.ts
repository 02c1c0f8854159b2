/** How fast one model may be called, worked out from when it refused. Pure functions; rates are per minute. */
import { MINUTE, SECOND } from "../../util/clock.ts";

interface AcceptedCalls {
  since: number;
  accepted: number;
}

/** A stretch of calling that ended in a 429, with the pause that followed. */
interface Period extends AcceptedCalls {
  until: number;
  /** The rate at which calls were refused; left out if they were not paced. */
  rpm?: number;
  /** How many pauses in a row ended in another refusal. */
  strikes: number;
  /** By how much the pause may have been too long. Servers round up to a second; a guess is rougher. */
  slackMs?: number;
}

/** What all processes share about one model. */
export interface RateState {
  /** Time up to here is leased. */
  nextAt: number;
  current?: AcceptedCalls;
  last?: Period;
  /** The rate that a spec set, which binds `auto` too for as long as it is in use. */
  stated?: { rpm: number; until: number };
}

/** What one process saw since it last wrote. */
export interface Observations {
  /** When calls were sent: 1 for each, and -1 for each that was then refused. */
  sends: { at: number; count: 1 | -1 }[];
  rateLimit?: { sentAt: number; at: number; waitMs?: number; rpm?: number };
}

/** Calls arrive less evenly than they leave, so aiming at a limit exactly would cross it. */
const HEADROOM = 0.98;
/** A first refusal may only mean that someone else had emptied the quota. */
const LOWEST_FIRST_GUESS = 60;
/** Where a 429 names no time to wait. A longer pause saves refusals, but sleeps through the quota's return. */
const LONGEST_GUESSED_PAUSE_MS = 8 * SECOND;
/** A learned rate has doubled after this, since an outage or another user's burst looks just like a small quota. */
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
  // Slices leased before the pause are void.
  return { ...state, nextAt: last.until, current: isNewPeriod ? undefined : current, last };
}

/** Infinity while nothing is known to limit the model. */
export function allowedRpm({ last, stated }: RateState, now: number): number {
  const statedRpm = stated && now < stated.until ? stated.rpm * HEADROOM : Infinity;
  return Math.min(statedRpm, last ? learnedRpm(last, now) : Infinity);
}

/**
 * The quota is about what was accepted over the stretch and its pause. The rate returns to just under that,
 * stays there, and then climbs ever faster in case the quota has grown. A short stretch proves little, so
 * its lesson fades soon.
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
