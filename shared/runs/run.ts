/** A run's stored document, its status, and where its files are. */
import type { Position } from "../dataset/jsonl/batches.ts";
import type { Metric, MetricInfo } from "../metrics/metric.ts";
import type { Usage } from "../models/model.ts";
import type { Backend } from "../ports/backend.ts";
import { type ObjectInfo, readJson } from "../ports/bucket.ts";
import { ResultFolder } from "../results/folder.ts";
import type { RunStatus } from "../results/summary.ts";
import type { Spec } from "../spec/spec.ts";
import type { FirstReason } from "../stats/first-reasons.ts";
import type { Totals } from "../stats/totals.ts";
import type { Cause } from "../util/errors.ts";
import { idOf } from "../util/hash.ts";
import type { Delivery } from "./delivery.ts";

/** What asked for a run, and where its result goes. */
export interface Origin {
  /** A hash of the command or request, to tell whether a later one is the same. */
  key?: string;
  requestId?: string;
  labels?: Record<string, string>;
  /** The spec file of a dropped dataset, if it had one. `hash` is of what it says, apart from budgets and rates. */
  specFile?: { name: string; generation: string; hash?: string };
  /** The folder in the results bucket that holds this run's own. */
  folder: string;
  /** Whether the aggregator updates `latest.json` in that folder. */
  keepsLatest?: boolean;
  /**
   * True of a foreground run: the command line or the library waits for it. The sweeper leaves such a run alone, so
   * an interrupted one stops spending.
   */
  attended?: boolean;
  /** Set for an operation of the Vertex AI API, and read only by that. */
  vertex?: object;
  /** Set for a variant: its parent's id, the family whose budget it shares, and its `VariantRun` key. */
  matrix?: { id: string; family: string; key: string };
}

/** What all scorers of a run must agree on. It is fixed once the first rows have been checked. */
export interface RunSetup {
  metrics: MetricInfo[];
  kind: Metric["kind"];
  batchSize: { bytes: number; rows: number };
  /** The most batches that may be in flight. */
  window: number;
  inputBytes: number;
  /** For a dataset of traces, how many had no model call. */
  tracesLeftOut?: number;
  /** With a custom metric, the settings' `moduleHash`. A signature covers only the metric's own function. */
  moduleHash?: string;
}

/** Where a sampled run stands. A sample of a fixed size has one round. */
export interface SampleState {
  /** The table's rows after each round. */
  sizes: number[];
  /** The round that is being scored, from 0, and the size of its object. */
  round: number;
  bytes: number;
}

/** A batch that is published, and whose totals are not yet folded into the run's. */
export interface BatchInFlight extends Delivery {
  batch: number;
  from: Position;
}

/** The run of one variant of a matrix. */
export interface VariantRun extends Pick<Run, "id" | "family" | "attempt"> {
  name: string;
  /** A hash of its spec, apart from budgets and rates. */
  key: string;
}

/** Only the splitter's `advance` changes a run's progress. Others set `stop` and wake it. */
export interface Run {
  format: number;
  id: string;
  phase: "preparing" | "scoring" | "aggregating" | "done";
  origin: Origin;
  /** The id of the first attempt. Retries reuse the responses that were generated under it. */
  family: string;
  attempt: number;
  /** What the user called the dataset, and where this attempt reads it. */
  dataset: string[];
  sources: ObjectInfo[];
  uploadedAt: number;
  spec: Spec;
  useCache: boolean;
  startedAt: number;
  finishedAt?: number;
  /** The run's setup. Missing until the run is prepared, and for good if it ends without a table. */
  frozen?: RunSetup;
  /** Its `budget_usd` holds only if its applications report their cost. A variant has its parent's. */
  needsCosts?: true;
  /** In place of the setup, for the parent of a matrix, which scores nothing itself. */
  variants?: VariantRun[];
  sample?: SampleState;
  /** For a sample, the table's rows if it held the whole dataset. For a matrix, the sum over its variants. */
  sampledFrom?: number;
  /** The latest delivery of the preparation or the aggregation. */
  step?: Delivery;
  /** Where the next batch begins. */
  cursor: Position;
  nextBatch: number;
  /** The batches in flight, in order. */
  flights: BatchInFlight[];
  /** The totals of the folded batches. They are dropped once the result is written. */
  totals?: StoredTotals;
  rows: number;
  failedRows: number;
  firstReasons: FirstReason[];
  usage: Usage;
  /** A hash of the prices and the highest budget that were set when the attempt began. */
  pricing?: string;
  /** Why the run must end early. */
  stop?: Cause;
}

export const WORK_LOST: Cause = { code: "work_lost", message: "the run's work files were removed" };

/** Causes that more money or time would remove. Such a run is `partial`, not `failed`. */
const RESUMABLE_STOPS = ["budget_exhausted", "daily_budget_exhausted", "quota_exhausted"];

export function statusOf(run: Run): RunStatus {
  if (run.phase === "done") return finalStatusOf(run);
  return run.phase === "preparing" ? "queued" : "running";
}

export function finalStatusOf({ stop, failedRows }: Run): RunStatus {
  if (!stop) return failedRows > 0 ? "partial" : "succeeded";
  if (stop.code === "cancelled") return "cancelled";
  return RESUMABLE_STOPS.includes(stop.code) ? "partial" : "failed";
}

/** The share of the input that has been folded. For a sample, it is of the rounds that have begun. */
export function progressOf({ frozen, flights, cursor, sample, rows }: Run): number {
  if (sample) return rows / sample.sizes[sample.round]!;
  return frozen ? (flights[0]?.from ?? cursor).offset / frozen.inputBytes : 0;
}

/** The run's folder in the work bucket. */
export const workFolder = (id: string): string => `runs/${id}/`;
export const inputName = (id: string): string => `${workFolder(id)}input.jsonl`;
export const roundName = (id: string, round: number): string => `${workFolder(id)}sample/${round}.jsonl`;

/** The object that the run's batches are being cut from, which its cursor points into. */
export function batchSource({ id, frozen, sample }: Run): { name: string; bytes: number } {
  return sample
    ? { name: roundName(id, sample.round), bytes: sample.bytes }
    : { name: inputName(id), bytes: frozen!.inputBytes };
}

/** The run's folder in the results bucket. */
export const outputFolder = (run: Run): string => `${run.origin.folder}/${run.id}/`;

export function folderOfRun(backend: Backend, run: Run): ResultFolder {
  return new ResultFolder(backend.bucket(backend.buckets.results), outputFolder(run));
}

const MAX_INLINE_TOTALS_BYTES = 200_000;

/** Totals in a document, or the name of their object in the work bucket if they are too large for one. */
export type StoredTotals = { value: Totals } | { object: string };

export async function storeTotals(backend: Backend, run: Run, value: Totals): Promise<StoredTotals> {
  const json = JSON.stringify(value);
  if (Buffer.byteLength(json) <= MAX_INLINE_TOTALS_BYTES) return { value };
  const object = `${workFolder(run.id)}${idOf(json)}.json`;
  await backend.bucket(backend.buckets.work).write(object, json, { ifGeneration: null });
  return { object };
}

export async function loadTotals(backend: Backend, stored: StoredTotals): Promise<Totals> {
  return "value" in stored ? stored.value : readJson(backend.bucket(backend.buckets.work), stored.object);
}
