/** Commits a scored batch of a run: writes its rows as a part, and then the document that makes them count. */
import { randomBytes } from "node:crypto";
import type { RawBatch } from "../../dataset/jsonl/batches.ts";
import { readRows } from "../../dataset/jsonl/read-rows.ts";
import type { Row } from "../../dataset/rows/row.ts";
import type { Outcome } from "../../metrics/metric.ts";
import { CaseRecords } from "../../scoring/case-records.ts";
import { trialsOf, withTrials } from "../../scoring/trials.ts";
import { asBytes } from "../../util/bytes.ts";
import { failedOnAll, notRun } from "../../scoring/outcomes.ts";
import type { Runtime } from "../../scoring/runtime.ts";
import { type ScoredPart, ScoredTable } from "../../scoring/scored-table.ts";
import { DAY } from "../../util/clock.ts";
import type { Cause } from "../../util/errors.ts";
import type { BatchJob } from "../queue-messages.ts";
import { type Run, type StoredTotals, storeTotals, workFolder } from "../run.ts";

export const BATCHES = "batches";
export const SCORES = "scores";
/** How long batch documents last, and the input of a run that did not succeed. */
export const WORK_RETENTION = 30 * DAY;

export interface BatchCommit {
  run: string;
  batch: number;
  totals: StoredTotals;
  /** The object in the work bucket that holds these rows of the table. */
  part: string;
}

/** A batch's row scores. They have a document of their own, because the splitter reads the batch's document often. */
export interface BatchScores {
  run: string;
  firstRow: number;
  /** By metric, base64 of one little-endian float64 a row; NaN where the row has no score. */
  scores: Record<string, string>;
}

type NumberedBatch = Pick<BatchJob, "batch" | "raw">;

const padded = (batch: number): string => String(batch).padStart(8, "0");
export const batchId = (run: string, batch: number): string => `${run}-${padded(batch)}`;
const partsFolder = (run: string): string => `${workFolder(run)}parts/`;
export const recordsFolder = (run: string): string => `${workFolder(run)}cases/`;
/** The object that holds a part's case records. */
export const recordsName = (part: string): string => part.replace("/parts/", "/cases/");

/** A batch's rows, with each of their trials. */
export function rowsOf({ spec }: Run, raw: RawBatch): Iterable<Row> {
  return withTrials(readRows(raw, spec.columns), spec);
}

/** Collects what a batch commits. */
export class BatchOutput {
  readonly table: ScoredTable;
  readonly records: CaseRecords;

  constructor({ frozen, spec }: Run, raw: RawBatch) {
    this.table = new ScoredTable(frozen!.metrics, spec.slice_by ?? [], raw.data.length);
    this.records = new CaseRecords(spec, frozen!.metrics);
  }

  add(row: Row, outcomes: Outcome[]): void {
    this.table.add(row, outcomes);
    this.records.add(row, outcomes);
  }
}

/** The document is create-only and names this try's own part, so each row counts once however often it is scored. */
export async function commitBatch(
  runtime: Runtime,
  run: Run,
  { batch, raw }: NumberedBatch,
  { table, records }: BatchOutput,
): Promise<void> {
  const scored = table.finish();
  const part = `${partsFolder(run.id)}${padded(batch)}-${randomBytes(6).toString("hex")}`;
  const work = runtime.bucket(runtime.buckets.work);
  const hasCaseKeys = records.hasKeys;
  await Promise.all([
    work.write(part, scored.bytes),
    hasCaseKeys && work.write(recordsName(part), asBytes(records.finish(scored.scores))),
  ]);
  const totals = await storeTotals(runtime, run, { ...scored.totals, hasCaseKeys });
  const once = {
    id: batchId(run.id, batch),
    expiresAt: runtime.clock.now() + WORK_RETENTION,
    ifVersion: null,
  };
  await runtime.store.commit([
    { ...once, collection: BATCHES, data: { run: run.id, batch, totals, part } satisfies BatchCommit },
    ...(runtime.profile.storesScores
      ? [{ ...once, collection: SCORES, data: scoresOf(run, raw, scored) }]
      : []),
  ]);
}

function scoresOf(run: Run, raw: RawBatch, { scores }: ScoredPart): BatchScores {
  const encoded = run.frozen!.metrics.map(
    ({ name }, i) => [name, Buffer.from(scores[i]!.buffer).toString("base64")] as const,
  );
  return { run: run.id, firstRow: raw.from.row * trialsOf(run.spec), scores: Object.fromEntries(encoded) };
}

/** Commits a batch of a stopped run with every row failed as `not_run`. */
export function commitNotRun(runtime: Runtime, run: Run, job: NumberedBatch, cause: Cause): Promise<void> {
  const output = new BatchOutput(run, job.raw);
  const outcomes = failedOnAll(run.frozen!.metrics, notRun(cause));
  for (const row of rowsOf(run, job.raw)) output.add(row, outcomes);
  return commitBatch(runtime, run, job, output);
}

/** The parts of the table, in order. Only a batch that was scored twice needs its document read. */
export async function committedParts(runtime: Runtime, run: Run): Promise<string[]> {
  const folder = partsFolder(run.id);
  const objects = await Array.fromAsync(runtime.bucket(runtime.buckets.work).list(folder));
  const attempts = Map.groupBy(objects, ({ name }) => Number.parseInt(name.slice(folder.length), 10));
  const parts: string[] = [];
  for (let batch = 0; batch < run.nextBatch; batch++) {
    const found = attempts.get(batch);
    const part =
      found?.length === 1
        ? found[0]!.name
        : (await runtime.store.get<BatchCommit>(BATCHES, batchId(run.id, batch)))?.data.part;
    if (!part) throw new Error(`batch ${batch} of run ${run.id} is missing`);
    parts.push(part);
  }
  return parts;
}
