/** Takes closed traces out of their pieces, deletes the pieces that this empties, and counts what made no event. */
import type { Store, Write } from "../../ports/store.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { remembered } from "../../util/process-state.ts";
import { MONITOR_COLLECTIONS } from "../collections.ts";
import { deleteParts } from "../windows/parts.ts";
import type { OpenTrace } from "./open-traces.ts";
import { groupWithin, type Piece, pieceId, pieceWrite, type StoredPiece, unpackPiece } from "./pieces.ts";

const MAX_COMMIT = { pieces: 200, fragments: 20_000 };

/** What became of spans that are in no event. */
export interface TraceCounts {
  /** Traces that had no model call. */
  without_model_call: number;
  /** Spans that came after their trace had closed, repeats included. */
  late_spans: number;
}

export interface Release extends OpenTrace {
  countAs?: keyof TraceCounts;
}

/** By a fragment's start in its piece, what it adds to the counts. */
type Removals = Map<number, [keyof TraceCounts, number] | undefined>;

export async function traceCounts(store: Store, monitor: string): Promise<TraceCounts | undefined> {
  return (await store.get<TraceCounts>(MONITOR_COLLECTIONS.traceCounts, monitor))?.data;
}

export async function release(runtime: Runtime, monitor: string, traces: Release[]): Promise<void> {
  const removals = new Map<Piece, Removals>();
  for (const { fragments, countAs } of traces) {
    for (const [i, [piece, { start, spans }]] of fragments.entries()) {
      const count = countAs === "late_spans" ? spans : Number(i === 0);
      remembered(removals, piece, (): Removals => new Map()).set(start, countAs && [countAs, count]);
    }
  }
  const { pieces, fragments } = MAX_COMMIT;
  for (const some of groupWithin([...removals], pieces, fragments, ([piece]) => piece.fragments.length))
    while (!(await tryToRemove(runtime, monitor, some)));
}

/** The counts change in the commit that removes their fragments, so each counts once. */
async function tryToRemove(
  runtime: Runtime,
  monitor: string,
  removals: [Piece, Removals][],
): Promise<boolean> {
  const { store } = runtime;
  const ids = removals.map(([piece]) => pieceId(piece));
  const stored = await store.getMany<StoredPiece>(MONITOR_COLLECTIONS.pieces, ids);
  const earlier = await store.get<TraceCounts>(MONITOR_COLLECTIONS.traceCounts, monitor);
  const counts = { without_model_call: 0, late_spans: 0, ...earlier?.data };
  const emptied: string[] = [];
  const writes = removals.flatMap(([{ object }, removed], i): Write | [] => {
    const piece = stored[i] && unpackPiece(stored[i].data);
    const before = piece?.fragments ?? [];
    const fragments = before.filter(({ start }) => !removed.has(start));
    for (const { start } of before) {
      const counted = removed.get(start);
      if (counted) counts[counted[0]] += counted[1];
    }
    if (fragments.length === 0) emptied.push(object);
    if (fragments.length === before.length) return [];
    return { ...pieceWrite({ ...piece!, fragments }), ifVersion: stored[i]!.version };
  });
  if (JSON.stringify(counts) !== JSON.stringify(earlier?.data)) {
    const ifVersion = earlier?.version ?? null;
    writes.push({ collection: MONITOR_COLLECTIONS.traceCounts, id: monitor, data: counts, ifVersion });
  }
  if (writes.length > 0 && !(await store.commit(writes))) return false;
  await deleteParts(runtime, emptied);
  return true;
}
