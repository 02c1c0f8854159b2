/** The settings of model calls: those of the deployment, and those of one session. */
import type { Store } from "../ports/store.ts";
import { type Clock, SECOND } from "../util/clock.ts";
import { ProcessState } from "../util/process-state.ts";
import { type Env, variable } from "../util/variables.ts";
import { LIST_PRICES, type Price } from "./budget/prices.ts";
import { SAFE_EXTRA_KEYS } from "./generation.ts";
import { resolveModel } from "./providers/index.ts";
import type { CustomModel, Sources } from "./providers/provider.ts";

export type { CustomModel } from "./providers/provider.ts";

/** What the deployment decides about models. A spec can change none of it. */
export interface ModelSettings extends Sources {
  judgeModel: string;
  prices: ReadonlyMap<string, Price>;
  /** The highest budget that a spec may ask for. */
  maxBudgetUsd: number;
  /** For all runs and monitors together, per UTC day. */
  dailyBudgetUsd: number;
  /** For one call, from the request to the last byte of the reply. */
  timeoutMs: number;
  /** How long a model may answer only with 429s before its quota counts as exhausted. */
  quotaWaitMs: number;
  /** The most calls that one process has in flight to one model. */
  maxConcurrency: number;
  /** The keys that a spec may put in `generation.extra_body`. */
  extraBodyKeys: string[];
}

export function readModelSettings(environment: Env, custom: Record<string, CustomModel> = {}): ModelSettings {
  // Secrets often end in a line feed, and CI systems pass an unset variable as an empty one.
  const env = Object.fromEntries(
    Object.entries(environment).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])),
  );
  return {
    env,
    custom,
    judgeModel: variable(env, "EVALWEIR_JUDGE_MODEL"),
    prices: new Map(Object.entries({ ...LIST_PRICES, ...variable(env, "EVALWEIR_PRICES") })),
    maxBudgetUsd: variable(env, "EVALWEIR_MAX_BUDGET_USD"),
    dailyBudgetUsd: variable(env, "EVALWEIR_DAILY_BUDGET_USD"),
    timeoutMs: Math.ceil(variable(env, "EVALWEIR_CALL_TIMEOUT_SECONDS") * SECOND),
    quotaWaitMs: variable(env, "EVALWEIR_QUOTA_WAIT_SECONDS") * SECOND,
    maxConcurrency: variable(env, "EVALWEIR_MAX_CONCURRENCY"),
    extraBodyKeys: [...SAFE_EXTRA_KEYS, ...variable(env, "EVALWEIR_EXTRA_BODY_KEYS")],
  };
}

/** Throws a `Refusal` that names what to set if the model cannot be called from here. Makes no call. */
export function checkModel(settings: ModelSettings, model: string): void {
  resolveModel(settings, model);
}

/** The most money, and the most calls to models with no known price. */
export interface Allowance {
  usd: number;
  maxCalls: number;
  /** Whose budget it is, if it is not the session's account's alone. A run's attempts share one. */
  owner?: string;
  /** The user set `usd`, so a model that it cannot limit is refused. */
  needsPrices?: boolean;
  /** No model has a price, so `usd` limits only what applications report, and they must. */
  needsCosts?: boolean;
}

/** What the model calls of one batch are made with, and whom they are billed to. */
export interface SessionOptions {
  store: Store;
  clock: Clock;
  state: ProcessState;
  settings: ModelSettings;
  /** The run or the monitor whose usage the calls count towards. */
  account: string;
  /** Generated responses are reused only within this scope. It stays the same when a run is retried or continued. */
  generationScope: string;
  /** A function is asked before each call, for a budget that changes with the time. */
  budget: Allowance | ((now: number) => Allowance);
  /** Without `read`, a session still finds the replies of its own scope, so that none is paid for twice. */
  cache: { read: boolean; write: boolean; ttlMs?: number };
  /** Each call to generate tries the flex service tier first. */
  prefersFlex?: boolean;
  /** False if nobody will ask the store for the account's usage. */
  savesUsage?: boolean;
  /** True if unrelated requests use the session, so that the rejected settings of one must not stop it. */
  isShared?: boolean;
  /** True if a failed row cannot be retried later, so that even one rejection must be told from the server's fault. */
  probesEachRejection?: boolean;
  /** The fewest calls beyond those in flight that a write of the usage covers, so that fewer writes are needed. */
  callsRecordedAhead?: number;
  /** The least time between two writes to the cache. The replies that arrive meanwhile share the next. */
  cacheWritePause?: number;
  /** Where it can be told, nobody waits for a dead process's lease to expire. */
  hasExited?: (pid: number) => boolean;
  signal: AbortSignal;
}
