import type { Store } from "../../ports/store.ts";
import { type Clock, MINUTE, SECOND } from "../../util/clock.ts";
import { MODEL_COLLECTIONS } from "../collections.ts";
import type { Rpm } from "../model.ts";
import { readShared, updateShared } from "../update.ts";
import { allowedRpm, type Pace, type Report, withReport } from "./quota-estimate.ts";

/** A span of time in which only this process calls the model, once every `gapMs`. */
interface Slice {
  next: number;
  end: number;
  /** 0 while the model has no known limit; such a slice is not leased, and only says when to look again. */
  gapMs: number;
  /** The end of the latest pause as of `checkedAt`. A later pause voids the slice. */
  pausedUntil: number | undefined;
  checkedAt: number;
}

/** A later turn is dropped, since catching up on it would be a burst. */
const MAX_LATE_MS = 250;
const LONGEST_LEASE_MS = 65 * SECOND;
const REMEMBERED_MS = 10 * MINUTE;

/** One process's share of a model's rate. Slices last a second under load, so the store sees a write a second. */
export class SharedRate {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #id: string;
  readonly #rpm: Rpm;
  #report: Report = { sends: [] };
  #slice: Slice | undefined;

  constructor(store: Store, clock: Clock, id: string, rpm: Rpm) {
    this.#store = store;
    this.#clock = clock;
    this.#id = id;
    this.#rpm = rpm;
  }

  /** The rate in force, if there is one. */
  get rpm(): number | undefined {
    return this.#slice?.gapMs ? MINUTE / this.#slice.gapMs : undefined;
  }

  /** Milliseconds until this process's next turn, or undefined if it must `renew` first. */
  untilTurn(): number | undefined {
    const [slice, now] = [this.#slice, this.#clock.now()];
    if (!slice || this.#report.refusal) return undefined;
    if (now < slice.next) return slice.next - now;
    if (slice.gapMs === 0) return now < slice.end ? 0 : undefined;
    if (now - slice.next > MAX_LATE_MS) slice.next = now;
    const wasCheckedLately = now - slice.checkedAt < SECOND + MAX_LATE_MS;
    return hasTurn(slice, now) && wasCheckedLately ? 0 : undefined;
  }

  takeTurn(): void {
    if (this.#slice) this.#slice.next += this.#slice.gapMs;
    this.#report.sends.push({ at: this.#clock.now(), count: 1 });
  }

  /** Takes a refused call off the count; with `pause`, also stops every process for a while. */
  refused(sentAt: number, pause?: { waitMs: number | undefined; rpm: number | undefined }): void {
    this.#report.sends.push({ at: sentAt, count: -1 });
    if (pause) this.#report.refusal = { ...pause, sentAt, at: this.#clock.now() };
  }

  /** Makes sure of a slice, for about `demand` calls. */
  async renew(demand: number): Promise<void> {
    const slice = this.#slice;
    if (this.#report.refusal || (slice?.gapMs && !hasTurn(slice, this.#clock.now())))
      return this.#lease(demand);

    const pace = await readShared<Pace>(this.#store, MODEL_COLLECTIONS.rates, this.#id);
    const [now, pausedUntil] = [this.#clock.now(), pace?.last?.until];
    if (slice?.gapMs && slice.pausedUntil === pausedUntil) {
      slice.checkedAt = now;
    } else if (
      this.#rpm === "auto" &&
      now >= (pausedUntil ?? 0) &&
      (!pace || allowedRpm(pace, now) === Infinity)
    ) {
      this.#slice = { next: now, end: now + SECOND, gapMs: 0, pausedUntil, checkedAt: now };
      this.#report.sends = this.#report.sends.filter(({ at }) => at > now - MINUTE);
    } else {
      await this.#lease(demand);
    }
  }

  async #lease(demand: number): Promise<void> {
    const report = this.#report;
    this.#report = { sends: [] };
    const { slice } = await updateShared(
      this.#store,
      MODEL_COLLECTIONS.rates,
      [this.#id],
      ([stored]: (Pace | undefined)[]) => {
        const now = this.#clock.now();
        const pace = withReport(stored ?? { nextAt: 0 }, report);
        const next = now - pace.nextAt > MAX_LATE_MS ? now : pace.nextAt;
        if (this.#rpm !== "auto")
          pace.stated = { rpm: this.#rpm, until: next + Math.min(MINUTE / this.#rpm, MINUTE) + 10 * SECOND };
        const gapMs = MINUTE / allowedRpm(pace, next);
        const turns = Math.ceil(Math.min(SECOND / gapMs, Math.max(demand, SECOND / gapMs / 4)));
        const end = gapMs ? next + turns * gapMs : next;
        // One spec with a tiny rate must not keep the model from everyone else for hours.
        pace.nextAt = Math.min(end, next + LONGEST_LEASE_MS);
        const leased: Slice = { next, end, gapMs, pausedUntil: pace.last?.until, checkedAt: now };
        return { values: [pace], expiresAt: Math.ceil(end + REMEMBERED_MS), slice: leased };
      },
    );
    this.#slice = slice;
  }
}

/** A turn may be taken up to half a gap late, which also absorbs rounding. */
function hasTurn({ next, end, gapMs }: Slice, now: number): boolean {
  return Math.max(next, now - MAX_LATE_MS) + gapMs / 2 < end;
}
