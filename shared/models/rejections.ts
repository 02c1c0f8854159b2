/** Tells a server that rejects every request, as it does an unknown parameter, from one that rejects some rows. */
import { Refusal, RowFailure } from "../util/errors.ts";

/** How many rejections in a row lead to a probe. */
const FIRST_PROBE_AT = 3;

/** A request's text if it has no row's text. */
export const PROBE_TEXT = "Reply with one word.";

export class SettingsRejected extends Refusal {
  constructor(model: string, reason: string) {
    super("requests_rejected", `${model} rejects every request: ${reason}`);
  }
}

/**
 * Watches the calls that share a model and its settings. After a few rejections in a row, it sends the same settings
 * with a harmless text. Counting alone would stop a run whose bad rows happen to stand together.
 */
export class RejectionWatch {
  readonly #model: string;
  readonly #probesEach: boolean;
  #inARow = 0;
  #nextProbeAt = FIRST_PROBE_AT;
  #probing: Promise<void> | undefined;

  /** With `probesEach`, no rejection is blamed on a row until a probe has been answered and the row rejected again. */
  constructor(model: string, probesEach = false) {
    this.#model = model;
    this.#probesEach = probesEach;
  }

  /** Passes on the call's outcome, but throws a `Refusal` if the server also rejects the probe. */
  async watch<T>(call: () => Promise<T>, probe: () => Promise<unknown>): Promise<T> {
    try {
      const answer = await call();
      this.#inARow = 0;
      return answer;
    } catch (error) {
      if (!isRejection(error)) throw error;
      if (this.#probesEach || ++this.#inARow === this.#nextProbeAt)
        this.#probing ??= this.#probe(probe).finally(() => (this.#probing = undefined));
      // Until the probe ends, it is not known whether the row is to blame.
      await this.#probing;
      // The server may have recovered between the call and the probe.
      if (this.#probesEach) return call();
      throw error;
    }
  }

  async #probe(probe: () => Promise<unknown>): Promise<void> {
    // A dataset with many bad rows should not pay for many probes.
    this.#nextProbeAt *= 4;
    try {
      await probe();
    } catch (error) {
      if (!(error instanceof RowFailure)) throw error;
      if (isRejection(error)) throw new SettingsRejected(this.#model, error.message);
    }
  }
}

function isRejection(error: unknown): boolean {
  return error instanceof RowFailure && error.code === "bad_request";
}
