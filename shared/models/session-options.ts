/** What the model calls of one batch are made with, and whom they are billed to. */
import type { Store } from "../ports/store.ts";
import type { Clock } from "../util/clock.ts";
import { ProcessState } from "../util/process-state.ts";
import type { ModelSettings } from "./settings.ts";

export interface SessionOptions {
  store: Store;
  clock: Clock;
  state: ProcessState;
  settings: ModelSettings;
  /** Whose budget and usage the calls belong to: a run, or a monitor's day. */
  account: string;
  /** Generations are shared only within it. It stays the same when a run is retried or continued. */
  generationScope: string;
  budget: { usd: number; maxCalls: number };
  /** Without `read`, a session still finds the replies of its own scope, so that none is paid for twice. */
  cache: { read: boolean; write: boolean; ttlMs?: number };
  /** False if nobody will ask the store for the account's usage. */
  savesUsage?: boolean;
  signal: AbortSignal;
}
