/** Takes rows through a plan: inference first, then the asynchronous metrics, and last the computed ones. */
import { Row } from "../dataset/rows/row.ts";
import type { Outcome, Services } from "../metrics/metric.ts";
import { Refusal, RowFailure } from "../util/errors.ts";
import { failedOnAll, failedWith, notRun, outcomeOf } from "./outcomes.ts";
import type { Plan, PlannedMetric } from "./plan.ts";
import { markStaleDetails } from "./stale-details.ts";

/** Scores row by row, so that a row which kills its thread can be told from the others. */
export interface Isolation {
  /** The rows that crashed an earlier thread, by index, each with the reason. They fail without being scored. */
  poisonous: ReadonlyMap<number, string>;
  /** Called with the index of each row before it is scored, and with -1 after the last. */
  onRow(index: number): void;
}

/** A row's outcomes from another thread or an earlier delivery, in the plan's order. Those metrics are not run again. */
export type Known = (row: Row) => (Outcome | null | undefined)[] | undefined;

export interface RowListener {
  /** Called for each row, in order, with one outcome for each of the plan's metrics. */
  add(row: Row, outcomes: Outcome[]): void;
  /** Called whenever a row's asynchronous work is finished, in any order. */
  onProgress?: (() => void) | undefined;
}

export interface Ending {
  /** Why the execution stopped early. What was left undone has failed as `not_run`; what was paid for is kept. */
  stop?: Refusal;
  /** Set if a computed metric refused to go on. No computed metric is tried after that. */
  computedRefusal?: Refusal;
}

/** Holds the state of one execution. */
export class RowScorer {
  readonly ending: Ending = {};
  readonly #plan: Plan;
  readonly #listener: RowListener;
  readonly #known: Known | undefined;

  constructor(plan: Plan, listener: RowListener, known?: Known) {
    this.#known = known;
    this.#plan = plan;
    this.#listener = listener;
  }

  /** Starts all rows at once. The rate limiter decides how many calls are in flight. */
  async scoreAll(rows: Row[], services: Services): Promise<void> {
    const awaited = await Promise.all(
      rows.map(async (row) => {
        const outcomes = await this.#awaitOutcomes(row, services);
        if (this.#plan.kind !== "computed") this.#listener.onProgress?.();
        return outcomes;
      }),
    );
    markStaleDetails(this.#plan.metrics, rows, awaited);
    rows.forEach((row, i) => this.finish(row, awaited[i]));
  }

  async scoreEach(rows: Iterable<Row>, services: Services, isolation: Isolation): Promise<void> {
    for (const row of rows) {
      if (this.admit(row, isolation)) await this.scoreAll([row], services);
    }
    isolation.onRow(-1);
  }

  /** Returns false, and fails the row, if it crashed an earlier thread. */
  admit(row: Row, isolation: Isolation): boolean {
    isolation.onRow(row.index);
    const crash = isolation.poisonous.get(row.index);
    if (crash === undefined) return true;
    this.#listener.add(row, failedOnAll(this.#plan.metrics, new RowFailure("poisonous_row", crash)));
    return false;
  }

  /** Adds the computed metrics' outcomes, and hands the row to the listener. */
  finish(row: Row, awaited?: (Outcome | undefined)[]): void {
    const outcomes: Outcome[] = [];
    const known = this.#known?.(row);
    for (const planned of this.#plan.metrics)
      outcomes.push(known?.[outcomes.length] ?? awaited?.[outcomes.length] ?? this.#compute(planned, row));
    this.#listener.add(row, outcomes);
  }

  async #awaitOutcomes(row: Row, services: Services): Promise<(Outcome | undefined)[]> {
    const { inference, metrics } = this.#plan;
    if (row.failure) return [];
    await inference?.fill(row, services).catch((error: unknown) => {
      const failure = this.#asRowFailure(error, services.signal);
      for (const column of inference.generates) {
        if (!row.has(column)) row.set(column, failure);
        else if (!column.endsWith("prompt")) row.withhold(column, failure);
      }
    });
    const known = this.#known?.(row);
    return Promise.all(
      metrics.map(async (planned, i) => {
        if (planned.metric.kind === "computed" || known?.[i]) return undefined;
        try {
          return outcomeOf(planned, await planned.metric.score(row, services));
        } catch (error) {
          return failedWith(this.#asRowFailure(error, services.signal));
        }
      }),
    );
  }

  #compute(planned: PlannedMetric, row: Row): Outcome {
    if (row.failure || planned.metric.kind !== "computed") return failedWith(row.failure);
    if (this.ending.computedRefusal) return failedWith(notRun(this.ending.computedRefusal));
    try {
      return outcomeOf(planned, planned.metric.score(row));
    } catch (error) {
      if (!(error instanceof Refusal)) return failedWith(error);
      this.ending.computedRefusal = error;
      return failedWith(this.#asRowFailure(error));
    }
  }

  /**
   * Turns a refusal into `not_run`. Rethrows any unexpected error, which counts as transient and fails the execution.
   */
  #asRowFailure(error: unknown, signal?: AbortSignal): RowFailure {
    if (error instanceof RowFailure) return error;
    const cause: unknown = signal?.aborted ? signal.reason : error;
    if (!(cause instanceof Refusal)) throw cause;
    this.ending.stop ??= cause;
    return notRun(cause);
  }
}
