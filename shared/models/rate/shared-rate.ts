/** Shares a model's rate between processes, by leasing spans of time through the store. */
import type { Store } from "../../ports/store.ts";
import { type Clock, MINUTE, SECOND } from "../../util/clock.ts";
import type { Rpm } from "../model.ts";
import { MODEL_COLLECTIONS, readShared, updateShared } from "../store.ts";
import { allowedRpm, type Observations, type RateState, withObservations } from "./quota-estimate.ts";

/** A span of time in which only this process calls the model. It has a slot for one call every `gapMs`. */
interface RateLease {
  next: number;
  end: number;
  /** 0 while the model has no known limit. Nothing is leased then, and `end` only says when to check again. */
  gapMs: number;
  /** The end of the latest pause as of `checkedAt`. A later pause voids the lease. */
  pausedUntil: number | undefined;
  checkedAt: number;
}

/** A slot that is missed by more than this is dropped, since catching up would cause a burst. */
const MAX_LATE_MS = 250;
const LONGEST_LEASE_MS = 65 * SECOND;
const STATE_KEPT_MS = 10 * MINUTE;

/** One process's share of the rate. A lease lasts a second under load, so the store sees one write a second. */
export class SharedRate {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #id: string;
  readonly #rpm: Rpm;
  #observations: Observations = { sends: [] };
  #lease: RateLease | undefined;

  constructor(store: Store, clock: Clock, id: string, rpm: Rpm) {
    this.#store = store;
    this.#clock = clock;
    this.#id = id;
    this.#rpm = rpm;
  }

  /** The rate in force, if there is one. */
  get rpm(): number | undefined {
    return this.#lease?.gapMs ? MINUTE / this.#lease.gapMs : undefined;
  }

  /** Milliseconds until this process's next slot, or undefined if it must `renew` first. */
  untilSlot(): number | undefined {
    const [lease, now] = [this.#lease, this.#clock.now()];
    if (!lease || this.#observations.rateLimit) return undefined;
    if (now < lease.next) return lease.next - now;
    if (lease.gapMs === 0) return now < lease.end ? 0 : undefined;
    if (now - lease.next > MAX_LATE_MS) lease.next = now;
    const wasCheckedLately = now - lease.checkedAt < SECOND + MAX_LATE_MS;
    return hasSlot(lease, now) && wasCheckedLately ? 0 : undefined;
  }

  takeSlot(): void {
    if (this.#lease) this.#lease.next += this.#lease.gapMs;
    this.#observations.sends.push({ at: this.#clock.now(), count: 1 });
  }

  /** Records that a call got a 429. With `pause`, the next `renew` also pauses every process. */
  rateLimited(sentAt: number, pause?: { waitMs: number | undefined; rpm: number | undefined }): void {
    this.#observations.sends.push({ at: sentAt, count: -1 });
    if (pause) this.#observations.rateLimit = { ...pause, sentAt, at: this.#clock.now() };
  }

  /** Confirms the current lease, or takes a new one for about `demand` calls. */
  async renew(demand: number): Promise<void> {
    const lease = this.#lease;
    if (this.#observations.rateLimit || (lease?.gapMs && !hasSlot(lease, this.#clock.now())))
      return this.#takeLease(demand);

    const state = await readShared<RateState>(this.#store, MODEL_COLLECTIONS.rates, this.#id);
    const [now, pausedUntil] = [this.#clock.now(), state?.last?.until];
    if (lease?.gapMs && lease.pausedUntil === pausedUntil) {
      lease.checkedAt = now;
    } else if (
      this.#rpm === "auto" &&
      now >= (pausedUntil ?? 0) &&
      (!state || allowedRpm(state, now) === Infinity)
    ) {
      this.#lease = { next: now, end: now + SECOND, gapMs: 0, pausedUntil, checkedAt: now };
      this.#observations.sends = this.#observations.sends.filter(({ at }) => at > now - MINUTE);
    } else {
      await this.#takeLease(demand);
    }
  }

  async #takeLease(demand: number): Promise<void> {
    const observations = this.#observations;
    this.#observations = { sends: [] };
    const { lease } = await updateShared(
      this.#store,
      MODEL_COLLECTIONS.rates,
      [this.#id],
      ([stored]: (RateState | undefined)[]) => {
        const now = this.#clock.now();
        const state = withObservations(stored ?? { nextAt: 0 }, observations);
        const next = now - state.nextAt > MAX_LATE_MS ? now : state.nextAt;
        if (this.#rpm !== "auto")
          state.stated = { rpm: this.#rpm, until: next + Math.min(MINUTE / this.#rpm, MINUTE) + 10 * SECOND };
        const gapMs = MINUTE / allowedRpm(state, next);
        const slots = Math.ceil(Math.min(SECOND / gapMs, Math.max(demand, SECOND / gapMs / 4)));
        const end = gapMs ? next + slots * gapMs : next;
        // One spec with a tiny rate must not keep the model from everyone else for hours.
        state.nextAt = Math.min(end, next + LONGEST_LEASE_MS);
        const leased: RateLease = { next, end, gapMs, pausedUntil: state.last?.until, checkedAt: now };
        return { values: [state], expiresAt: Math.ceil(end + STATE_KEPT_MS), lease: leased };
      },
    );
    this.#lease = lease;
  }
}

/** Whether the lease has a slot left. The margin of half a gap absorbs lateness and rounding. */
function hasSlot({ next, end, gapMs }: RateLease, now: number): boolean {
  return Math.max(next, now - MAX_LATE_MS) + gapMs / 2 < end;
}
