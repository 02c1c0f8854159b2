/** Shares a model's rate between processes, by leasing spans of time through the store. */
import type { Store } from "../../ports/store.ts";
import { type Clock, MINUTE, SECOND } from "../../util/clock.ts";
import type { Rpm } from "../model.ts";
import { MODEL_COLLECTIONS, readShared, updateShared } from "../store.ts";
import { QuotaDetector } from "./quota-detector.ts";
import { allowedRpm, type Observations, type RateState, withObservations } from "./quota-estimate.ts";

/** A span of time in which only this process calls the model. It has a slot for one call every `gapMs`. */
interface RateLease {
  next: number;
  end: number;
  /** 0 while the model has no known limit. Nothing is leased then. */
  gapMs: number;
  /** The end of the latest pause that is known here. A later pause voids the lease. */
  pausedUntil: number | undefined;
  /** When to look for a later pause. */
  checkAt: number;
  /** Its one call finds out whether a pause was long enough. */
  isProbe?: boolean;
}

/** A slot that is missed by more than this is dropped, since catching up would cause a burst. */
const MAX_LATE_MS = 250;
/** Also the time that a probe has for its 429 to come back. */
const SHORTEST_LEASE_MS = 250;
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
  /** Sees the calls since the latest pause. */
  #detector = new QuotaDetector();

  constructor(store: Store, clock: Clock, id: string, rpm: Rpm) {
    this.#store = store;
    this.#clock = clock;
    this.#id = id;
    this.#rpm = rpm;
  }

  get isLimited(): boolean {
    return Boolean(this.#lease?.gapMs);
  }

  /** Milliseconds until this process's next slot, or undefined if it must `renew` first. */
  untilSlot(): number | undefined {
    const [lease, now] = [this.#lease, this.#clock.now()];
    if (!lease || this.#observations.rateLimit) return undefined;
    if (now < lease.next) return lease.next - now;
    if (now >= lease.checkAt) return undefined;
    if (now - lease.next > MAX_LATE_MS) lease.next = now;
    return lease.gapMs === 0 || hasSlot(lease, now) ? 0 : undefined;
  }

  /** Call `refused` if the call gets a 429. If that is a quota's, the next `renew` pauses every process. */
  takeSlot(): { refused(waitMs: number | undefined): void } {
    const [lease, detector, sentAt] = [this.#lease!, this.#detector, this.#clock.now()];
    const call = detector.sent();
    lease.next += lease.gapMs;
    this.#observations.sends.push({ at: sentAt, count: 1 });
    return {
      refused: (waitMs) => {
        this.#observations.sends.push({ at: sentAt, count: -1 });
        const rpm = lease.gapMs ? MINUTE / lease.gapMs : undefined;
        if (waitMs !== undefined || lease.isProbe || detector.refused(call))
          this.#observations.rateLimit = { sentAt, at: this.#clock.now(), waitMs, rpm };
      },
    };
  }

  /** Confirms the current lease, or takes a new one for about `demand` calls. */
  async renew(demand: number): Promise<void> {
    const pausedUntil = this.#lease?.pausedUntil;
    await this.#renew(demand);
    if (this.#lease?.pausedUntil !== pausedUntil) this.#detector = new QuotaDetector();
  }

  async #renew(demand: number): Promise<void> {
    const [lease, { rateLimit }] = [this.#lease, this.#observations];
    // A call that left before the latest pause has nothing to add to it, unless its 429 names a wait.
    if (rateLimit && rateLimit.waitMs === undefined && rateLimit.sentAt < (lease?.pausedUntil ?? 0))
      this.#observations.rateLimit = undefined;
    if (this.#observations.rateLimit || (lease?.gapMs && !hasSlot(lease, this.#clock.now())))
      return this.#takeLease(demand);

    const state = await readShared<RateState>(this.#store, MODEL_COLLECTIONS.rates, this.#id);
    const [now, pausedUntil] = [this.#clock.now(), state?.last?.until];
    if (lease?.gapMs && lease.pausedUntil === pausedUntil) {
      lease.checkAt = now + SECOND;
    } else if (
      this.#rpm === "auto" &&
      now >= (pausedUntil ?? 0) &&
      (!state || allowedRpm(state, now) === Infinity)
    ) {
      this.#lease = { next: now, end: now, gapMs: 0, pausedUntil, checkAt: now + SECOND };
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
        const isProbe = Boolean(state.last?.strikes) && state.nextAt === state.last?.until;
        const gapMs = Math.max(MINUTE / allowedRpm(state, next), isProbe ? SHORTEST_LEASE_MS : 0);
        const slots = isProbe
          ? 1
          : Math.ceil(Math.min(SECOND / gapMs, Math.max(demand, SHORTEST_LEASE_MS / gapMs)));
        const end = gapMs ? next + slots * gapMs : next;
        // One spec with a tiny rate must not keep the model from everyone else for hours.
        state.nextAt = Math.min(end, next + LONGEST_LEASE_MS);
        // While this process waits for its turn, another may meet a 429.
        const checkAt = next > now + MAX_LATE_MS ? next : next + SECOND;
        const leased: RateLease = { next, end, gapMs, pausedUntil: state.last?.until, checkAt, isProbe };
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
