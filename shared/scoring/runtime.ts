/** What every stage is given: the ports, the deployment's settings, where it runs, and the process's state. */
import { hasExited } from "../backends/local/processes.ts";
import type { Backend } from "../ports/backend.ts";
import type { QueueMessage } from "../ports/queue.ts";
import type { Settings } from "../spec/settings.ts";
import { SECOND } from "../util/clock.ts";
import { ProcessState } from "../util/process-state.ts";
import { type Env, variable } from "../util/variables.ts";

/** All that differs between Google Cloud and one machine, apart from the ports. */
export interface Profile {
  /** The folder of the embedded backend, as an absolute path. Undefined in the cloud. */
  home?: string;
  /** How many of a run's batches may be published and not yet folded. A run keeps the value that it began with. */
  batchesInFlight: number;
  /** A delivery is cut off after ten minutes, as a Pub/Sub push is. */
  hasDeliveryDeadline: boolean;
  /** Whether each row's scores are also written to the store. Other programs can query Firestore, but not SQLite. */
  storesScores: boolean;
  /** Model calls are recorded before they are sent. One write covers at least this many more, where writes are slow. */
  callsRecordedAhead: number;
  /** The least time between two writes of a batch's replies to the cache. */
  cacheWritePause: number;
  /** Tells whether a process that shares the store has exited, if all of them are on this machine. */
  hasExited?: (pid: number) => boolean;
  /** Under steady traffic, the least time between two writes of a monitor's document by one process. */
  monitorWritePause: number;
  /** For how many milliseconds a monitor's spec is cached before its file is checked again. */
  monitorSpecMaxAge: number;
  /** Text is erased early by a fifth of its retention, and a sweep must fall in that time. */
  shortestRetention: number;
  /** The most requests that a batch of events waits for. */
  requestsPerEventBatch: number;
  /** The default of `trace_quiet`. An SDK exports every 5 s, and Pub/Sub waits 10 s or more to deliver again. */
  traceQuiet: number;
  /** Traces close on wake-ups this far apart. Undefined if the host looks for them itself. */
  traceWakeInterval?: number;
}

export interface Runtime extends Backend {
  settings: Settings;
  profile: Profile;
  state: ProcessState;
  /** Replaces the queue for batches of live events if the queue is not durable. Resolves once the batch is. */
  spoolEvents?: (batch: QueueMessage) => Promise<void>;
}

export function createRuntime<Ports extends Backend>(
  backend: Ports,
  settings: Settings,
  profile: Profile,
): Ports & Runtime {
  return { ...backend, settings, profile, state: new ProcessState() };
}

/** The profile in Google Cloud. Each write and message costs money, so it makes fewer and larger ones. */
export function cloudProfile(env: Env): Profile {
  return {
    batchesInFlight: variable(env, "EVALWEIR_WINDOW"),
    hasDeliveryDeadline: true,
    storesScores: true,
    callsRecordedAhead: 32,
    cacheWritePause: SECOND / 4,
    monitorWritePause: SECOND,
    monitorSpecMaxAge: SECOND,
    shortestRetention: 5 * variable(env, "EVALWEIR_SWEEP_SECONDS") * SECOND,
    requestsPerEventBatch: 450,
    traceQuiet: 30 * SECOND,
    traceWakeInterval: 5 * SECOND,
  };
}

/** The profile on one machine. Checking a file is nearly free, and larger batches of events only make senders wait. */
export function localProfile(home: string, threads: number): Profile {
  return {
    home,
    batchesInFlight: 8 * threads,
    hasDeliveryDeadline: false,
    storesScores: false,
    callsRecordedAhead: 0,
    cacheWritePause: 0,
    hasExited,
    monitorWritePause: SECOND / 10,
    monitorSpecMaxAge: 1,
    shortestRetention: 0,
    requestsPerEventBatch: 128,
    traceQuiet: 6 * SECOND,
  };
}
