/** The stored record of what is spent and leased under each spending limit. */
import { Batcher } from "../../util/batcher.ts";
import { DAY } from "../../util/clock.ts";
import type { SessionOptions } from "../settings.ts";
import { MODEL_COLLECTIONS, updateShared } from "../store.ts";

export const ACCOUNT_KEPT_MS = 90 * DAY;

export interface Ledger {
  /** The total spent by leases that have closed. */
  spent: number;
  /** The open leases. `claimed` includes `spent`. After `until` the holder counts as dead, and its claim as spent. */
  leases: Record<string, { spent: number; claimed: number; until: number; pid?: number }>;
  /** What the latest call cost. A limit with less than that left counts as spent. */
  lastCost?: number;
}

export interface Balance {
  /** What is gone for good. */
  spent: number;
  /** That, and what live leases have claimed and may yet give back. */
  claimed: number;
  lastCost: number | undefined;
}

export function balanceOf(
  { spent, leases, lastCost }: Ledger,
  now: number,
  { hasExited }: LedgerAccess,
): Balance {
  const balance = { spent, claimed: spent, lastCost };
  for (const lease of Object.values(leases)) {
    const isLive = now < lease.until && !(lease.pid && hasExited?.(lease.pid));
    balance.spent += isLive ? lease.spent : lease.claimed;
    balance.claimed += lease.claimed;
  }
  return balance;
}

/** Changes the ledgers in place. It runs again after each write conflict. */
type Change<T> = (ledgers: Ledger[], now: number) => T;

export type LedgerAccess = Pick<SessionOptions, "store" | "clock" | "state" | "hasExited">;

interface Request extends LedgerAccess {
  ids: string[];
  change: Change<unknown>;
}

const ledgerWrites = (): Batcher<Request, unknown, string> =>
  new Batcher(apply, { after: (previous) => previous });

/**
 * Applies changes in the order of the calls. All sessions contend for the day's ledger, so a process makes one
 * write at a time, and batches the changes that arrive meanwhile into the next.
 */
export function changeLedgers<T>(access: LedgerAccess, ids: string[], change: Change<T>): Promise<T> {
  return access.state.get(ledgerWrites).add({ ...access, ids, change }, ids.join()) as Promise<T>;
}

async function apply(requests: Request[]): Promise<unknown[]> {
  const { store, clock, ids } = requests[0]!;
  const { results } = await updateShared(
    store,
    MODEL_COLLECTIONS.budgets,
    ids,
    (stored: (Ledger | undefined)[]) => {
      const values = stored.map((ledger) => ledger ?? { spent: 0, leases: {} });
      const now = clock.now();
      return {
        results: requests.map(({ change }) => change(values, now)),
        values,
        expiresAt: now + ACCOUNT_KEPT_MS,
      };
    },
  );
  return results;
}
