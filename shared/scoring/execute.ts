/** The batch executor: scores rows under a plan, for runs, monitors and the Vertex AI API. It stores no rows. */
import { setMaxListeners } from "node:events";
import { Row } from "../dataset/rows/row.ts";
import type { Services } from "../metrics/metric.ts";
import { NO_USAGE } from "../models/budget/usage.ts";
import type { Usage } from "../models/model.ts";
import { ModelSession } from "../models/session.ts";
import type { SessionOptions } from "../models/settings.ts";
import { type Clock, SECOND } from "../util/clock.ts";
import { type Cause, Refusal } from "../util/errors.ts";
import type { Plan } from "./plan.ts";
import { type Ending, type Isolation, type Known, type RowListener, RowScorer } from "./row-scorer.ts";
import type { Runtime } from "./runtime.ts";

const STOP_CHECK_INTERVAL = 2 * SECOND;

/** The cause of an execution that reached its `timeLimit`. */
export const OUT_OF_TIME = new Refusal("out_of_time", "the delivery is about to end");

/** The account and budget that model calls are charged to, and how they are cached. */
export type Billing = Omit<SessionOptions, "store" | "clock" | "state" | "settings" | "signal">;

export interface OpenServices extends Services {
  models: ModelSession;
}

export interface Limits {
  /** How to open a model session for this execution; or open services to share, which these limits do not interrupt. */
  models: Billing | OpenServices;
  /** Abandons the batch, as when the process is closing. `execute` then rejects. */
  signal?: AbortSignal;
  /** After this many milliseconds, the execution stops with `OUT_OF_TIME`. */
  timeLimit?: number;
  /** Polled every two seconds while rows wait. If it returns a cause, the execution stops. */
  checkStop?: () => Promise<Cause | undefined>;
  isolation?: Isolation;
  known?: Known;
  /** Gets the usage once the calls have ended, even if `execute` then rejects. */
  onUsage?: (usage: Usage) => void;
}

export interface Execution extends Ending {
  usage: Usage;
  /** How many replies it added to the cache, which another try would find there. */
  freshReplies: number;
}

/** Scores the rows and passes each to the listener. Rejects only on a transient fault, so the caller should retry. */
export async function execute(
  runtime: Runtime,
  plan: Plan,
  rows: Iterable<Row>,
  limits: Limits,
  listener: RowListener,
): Promise<Execution> {
  const scorer = new RowScorer(plan, listener, limits.known);
  if (plan.kind === "computed" && !plan.inference && !limits.isolation) {
    for (const row of rows) scorer.finish(row);
    return { ...scorer.ending, usage: NO_USAGE, freshReplies: 0 };
  }

  const abort = new AbortController();
  const { signal } = abort;
  const abandon = (): void => abort.abort(limits.signal!.reason);
  limits.signal?.throwIfAborted();
  limits.signal?.addEventListener("abort", abandon);
  setMaxListeners(0, signal);
  if (plan.kind !== "computed")
    watch(runtime.clock, limits, signal).then(abort.abort.bind(abort), abort.abort.bind(abort));

  const prefersFlex = plan.spec.service_tier === "flex";
  const services =
    "signal" in limits.models
      ? limits.models
      : openServices(runtime, { ...limits.models, prefersFlex }, signal);
  const { models } = services;
  try {
    await (limits.isolation
      ? scorer.scoreEach(rows, services, limits.isolation)
      : scorer.scoreAll([...rows], services));
  } finally {
    limits.signal?.removeEventListener("abort", abandon);
    abort.abort();
    if (services !== limits.models) await models.close().finally(() => limits.onUsage?.(models.usage));
  }
  return { ...scorer.ending, usage: models.usage, freshReplies: models.freshReplies };
}

export function openServices(runtime: Runtime, billing: Billing, signal: AbortSignal): OpenServices {
  const { store, clock, state, settings } = runtime;
  const { callsRecordedAhead, cacheWritePause, hasExited } = runtime.profile;
  const process = { store, clock, state, settings: settings.models, hasExited };
  const models = new ModelSession({ ...billing, ...process, callsRecordedAhead, cacheWritePause, signal });
  return { models, bucket: (name) => runtime.bucket(name), signal, account: billing.account };
}

/** Resolves with the reason to interrupt the rows that are still waiting. Without limits, it never does. */
async function watch(
  clock: Clock,
  { timeLimit = Infinity, checkStop }: Limits,
  signal: AbortSignal,
): Promise<Refusal> {
  if (timeLimit === Infinity && !checkStop) return new Promise(() => {});
  for (const deadline = clock.now() + timeLimit; clock.now() < deadline;) {
    await clock.sleep(Math.min(STOP_CHECK_INTERVAL, timeLimit), signal);
    const cause = await checkStop?.();
    if (cause) return new Refusal(cause.code, cause.message);
  }
  return OUT_OF_TIME;
}
