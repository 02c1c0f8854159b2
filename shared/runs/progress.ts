/** A run's progress by rows. A batch that waits for a model can take minutes, so its scorer reports as it goes. */
import type { Backend } from "../ports/backend.ts";
import type { Store } from "../ports/store.ts";
import { trialsOf } from "../scoring/trials.ts";
import { DAY } from "../util/clock.ts";
import type { BatchJob } from "./queue-messages.ts";
import { progressOf, type Run } from "./run.ts";
import { BATCHES, batchId } from "./scorer/commit-batch.ts";

const progressId = (run: string, batch: number): string => `${batchId(run, batch)}-progress`;

/** Counts the finished rows of a batch, and stores the count beside the batch's own document. */
export class BatchProgress {
  readonly #backend: Backend;
  readonly #id: string;
  #rows = 0;
  #saved = 0;

  constructor(backend: Backend, { run, batch }: BatchJob) {
    this.#backend = backend;
    this.#id = progressId(run, batch);
  }

  addRow(): void {
    this.#rows++;
  }

  async save(): Promise<void> {
    if (this.#rows === this.#saved) return;
    this.#saved = this.#rows;
    const { store, clock } = this.#backend;
    await store.commit([
      { collection: BATCHES, id: this.#id, data: this.#rows, expiresAt: clock.now() + DAY },
    ]);
  }
}

/** An estimate until the last batch has been published; undefined before the first. */
export function totalRowsOf({ frozen, cursor, spec, sample }: Run): number | undefined {
  if (sample) return sample.sizes[sample.round];
  return frozen && cursor.offset > 0
    ? Math.round((cursor.row * frozen.inputBytes) / cursor.offset) * trialsOf(spec)
    : undefined;
}

/** From 0 to 1, with the finished rows of the batches in flight. Undefined once the run is done. */
export async function readProgress(store: Store, run: Run): Promise<number | undefined> {
  if (run.phase === "done") return undefined;
  const total = totalRowsOf(run);
  if (!total || run.flights.length === 0) return progressOf(run);
  const ids = run.flights.map(({ batch }) => progressId(run.id, batch));
  const inFlight = (await store.getMany<number>(BATCHES, ids)).reduce(
    (sum, one) => sum + (one?.data ?? 0),
    0,
  );
  return Math.min(1, progressOf(run) + inFlight / total);
}
