/** Keeps a custom metric's outcomes from one delivery of a batch to the next, as the cache does a model's replies. */
import type { Row } from "../../dataset/rows/row.ts";
import type { Outcome } from "../../metrics/metric.ts";
import { absentIfNotFound, type Bucket, readJson } from "../../ports/bucket.ts";
import { isNotRun } from "../../scoring/outcomes.ts";
import type { Plan } from "../../scoring/plan.ts";
import type { Known } from "../../scoring/row-scorer.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import type { BatchJob } from "../queue-messages.ts";
import { workFolder } from "../run.ts";

/** By the row's index. */
type Finished = Record<number, (Outcome | null)[]>;

/** A batch's finished rows. If the batch is too slow for one delivery, the next skips them. */
export class Checkpoint {
  readonly #plan: Plan;
  readonly #work: Bucket;
  readonly #name: string;
  #finished: Finished = {};
  #hasGrown = false;

  private constructor(plan: Plan, work: Bucket, name: string) {
    this.#plan = plan;
    this.#work = work;
    this.#name = name;
  }

  /** Undefined if no delivery can run out of time in a custom metric. */
  static async of(runtime: Runtime, plan: Plan, job: BatchJob): Promise<Checkpoint | undefined> {
    if (!runtime.profile.hasDeliveryDeadline || plan.metrics.every(({ metric }) => metric.kind !== "custom"))
      return undefined;
    const work = runtime.bucket(runtime.buckets.work);
    const name = `${workFolder(job.run)}checkpoints/${job.batch}`;
    const checkpoint = new Checkpoint(plan, work, name);
    if (job.serial > 1)
      checkpoint.#finished = (await readJson<Finished>(work, name).catch(absentIfNotFound)) ?? {};
    return checkpoint;
  }

  readonly known: Known = ({ index }) => this.#finished[index];

  add({ index }: Row, outcomes: Outcome[]): void {
    const finished = outcomes.map((outcome, i) =>
      this.#plan.metrics[i]!.metric.kind === "custom" && !isNotRun(outcome) ? outcome : null,
    );
    this.#hasGrown ||= finished.some((outcome, i) => outcome && !this.#finished[index]?.[i]);
    this.#finished[index] = finished;
  }

  /** Returns false if this delivery has added nothing. */
  async save(): Promise<boolean> {
    if (this.#hasGrown) await this.#work.write(this.#name, JSON.stringify(this.#finished));
    return this.#hasGrown;
  }
}
