/** Tells the 429s of a quota from those that shared capacity gives at random, by a change-point test. */

/** The log-likelihood ratio that counts as a rise. By chance, a few in 100,000 random refusals reach it. */
const THRESHOLD = 12;
/** The test assumes this many accepted calls before the first, so that a quota that is spent from the start shows too. */
const PRIOR_ACCEPTED = 6;
/** How many of the latest refusals are tried as the start of a rise. */
const CANDIDATES = 64;

/**
 * Random refusals take a steady share of calls at any rate. A quota takes none until it is spent, and then the share
 * jumps. A call counts as accepted until it is refused, since a refusal comes back much sooner than an answer.
 */
export class QuotaDetector {
  #calls = PRIOR_ACCEPTED;
  #refusals = 0;
  /** The numbers of the latest calls that were refused, in descending order. */
  #latest: number[] = [];

  /** Counts a call, and returns its number. */
  sent(): number {
    return this.#calls++;
  }

  /** Counts a refusal. Returns true if the share of refusals has risen, by a G-test at each candidate. */
  refused(call: number): boolean {
    this.#latest = [call, ...this.#latest].toSorted((a, b) => b - a).slice(0, CANDIDATES);
    const [calls, refusals] = [this.#latest[0]! + 1, ++this.#refusals];
    return this.#latest.some((start, i) => {
      const [callsSince, refusalsSince] = [calls - start, i + 1];
      const split = logLikelihood(refusals - refusalsSince, start) + logLikelihood(refusalsSince, callsSince);
      return (
        refusalsSince / callsSince > refusals / calls && split - logLikelihood(refusals, calls) > THRESHOLD
      );
    });
  }
}

/** Of these outcomes, if each call is refused with the probability that fits them best. */
function logLikelihood(refusals: number, calls: number): number {
  const term = (count: number): number => (count > 0 ? count * Math.log(count / calls) : 0);
  return term(refusals) + term(calls - refusals);
}
