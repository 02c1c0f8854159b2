/** A sequential test for a rise in a stream's mean: a Shiryaev-Roberts mixture of betting martingales. */

/**
 * Bets that values in [0, 1] have begun to average more than `line`. Each event starts new bets with a small stake.
 * While the mean is at or under the line no bet gains on average, so the chance that the winnings ever reach
 * `THRESHOLD` is at most the sum of the stakes divided by it. Monitors store this state.
 */
export interface Bets {
  line: number;
  gamblers: Gambler[];
}

/** One martingale of the mixture, for one of the `RISKS`. */
interface Gambler {
  winnings: number;
  /** The winnings of the best single starting point (a CUSUM statistic). The fields below cover the events since. */
  streak: number;
  since: number;
  events: number;
  sum: number;
}

/** The share of the winnings that each gambler risks on an event: small for small shifts, large for large. */
const RISKS = [0.02, 0.07, 0.15, 0.3, 0.6, 0.9];
const THRESHOLD = 1e7;
/** Stakes are 1 for this many events and then shrink, so that all later ones add up to as much again. */
const FULL_STAKES = 1e5;

export function newBets(line: number): Bets {
  return { line, gamblers: RISKS.map(() => ({ winnings: 0, streak: 0, since: 0, events: 0, sum: 0 })) };
}

/** Adds the stream's `event`th value, which arrived at `at`. Returns true once the rise is significant. */
export function updateBets({ line, gamblers }: Bets, value: number, event: number, at: number): boolean {
  const stake = event <= FULL_STAKES ? 1 : (FULL_STAKES / event) ** 2;
  const gain = value / line - 1;
  let winnings = 0;
  for (let i = 0; i < RISKS.length; i++) {
    const gambler = gamblers[i]!;
    const payout = 1 + RISKS[i]! * gain;
    gambler.winnings = (gambler.winnings + stake) * payout;
    winnings += gambler.winnings;
    if (gambler.streak <= 1) {
      gambler.streak = 1;
      gambler.since = at;
      gambler.events = gambler.sum = 0;
    }
    gambler.streak *= payout;
    gambler.events++;
    gambler.sum += value;
  }
  return winnings / RISKS.length >= THRESHOLD;
}

/** The most likely start of the rise, and the number and mean of the values since. */
export function shiftOf({ gamblers }: Bets): { since: number; events: number; mean: number } {
  const { since, events, sum } = gamblers.reduce((a, b) => (b.streak > a.streak ? b : a));
  return { since, events, mean: sum / events };
}
