/** Shares model sessions among concurrent requests of the Vertex AI API. */
import { randomUUID } from "node:crypto";
import { type Billing, type OpenServices, openServices } from "../scoring/execute.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { DEFAULT_MAX_CALLS } from "../spec/spec.ts";
import { isoTime } from "../util/clock.ts";
import { messageOf, Refusal, RowFailure } from "../util/errors.ts";
import { remembered } from "../util/process-state.ts";
import { Unavailable } from "./errors.ts";

/** The most requests that may wait for a model: twenty clients at their default of 100 threads. */
export const MAX_WAITING = 2000;

/** Requests with the same key can share a session, since a refusal for one holds for all. */
interface SessionKey {
  model: string;
  /** A judge's replies are cached; those of a model under test are not. */
  isJudge: boolean;
}

interface Sessions {
  open: Map<string, { services: OpenServices; users: number }>;
  waiting: number;
}

const newSessions = (): Sessions => ({ open: new Map(), waiting: 0 });

/**
 * Requests that overlap share one session. Each session leases its money from the day's ledger, and a lease for
 * every row would make them all contend for that document.
 */
export async function withSession<T>(
  runtime: Runtime,
  { model, isJudge }: SessionKey,
  work: (services: OpenServices) => Promise<T>,
): Promise<T> {
  const sessions = runtime.state.get(newSessions);
  if (sessions.waiting >= MAX_WAITING)
    throw new Unavailable(`${MAX_WAITING} requests are waiting for a model`);
  const key = `${isJudge} ${model}`;
  const shared = remembered(sessions.open, key, () => ({
    services: open(runtime, isJudge),
    users: 0,
  }));
  const stopSharing = (): void => {
    if (sessions.open.get(key) === shared) sessions.open.delete(key);
  };
  shared.users++;
  sessions.waiting++;
  try {
    return await work(shared.services);
  } catch (error) {
    if (error instanceof RowFailure) throw error;
    // Any other error may have halted the session.
    stopSharing();
    throw explain(runtime, error);
  } finally {
    sessions.waiting--;
    if (--shared.users === 0) {
      stopSharing();
      await shared.services.models.close();
    }
  }
}

function open(runtime: Runtime, isJudge: boolean): OpenServices {
  const billing: Billing = {
    account: "vertex",
    generationScope: randomUUID(),
    // The deployment's daily budget is the limit, and it applies to every session.
    budget: (now) => ({
      owner: `vertex-${isoTime(now).slice(0, 10)}`,
      usd: Infinity,
      maxCalls: DEFAULT_MAX_CALLS,
    }),
    cache: { read: true, write: isJudge },
    isShared: true,
  };
  return openServices(runtime, billing, new AbortController().signal);
}

function explain({ log }: Runtime, error: unknown): Error {
  if (!(error instanceof Refusal)) {
    log("ERROR", "request failed", { error: messageOf(error) });
    return new Unavailable("the model could not be called; the server's log has the cause");
  }
  if (error.code !== "budget_exhausted") return error;
  return new Refusal(
    error.code,
    `today's ${DEFAULT_MAX_CALLS} calls to models with no known price are used; give the price in EVALWEIR_PRICES`,
  );
}
