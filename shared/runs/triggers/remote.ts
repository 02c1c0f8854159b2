/** Starts a run in a deployment by publishing a request, so that the deployment's limits and settings apply. */
import { randomUUID } from "node:crypto";
import type { Runtime } from "../../scoring/runtime.ts";
import { TOPICS } from "../../scoring/topics.ts";
import type { Spec } from "../../spec/spec.ts";
import { MINUTE, SECOND } from "../../util/clock.ts";
import { Refusal } from "../../util/errors.ts";
import { idOf } from "../../util/hash.ts";
import type { Run } from "../run.ts";
import { listRuns } from "../store.ts";
import type { RunCommand, Started } from "./command.ts";
import { runsOfRequest } from "./request.ts";

/** How many unfinished runs are searched for one that the same command started. */
const RECENT_RUNS = 100;

/** Allows for a cold start and a few deliveries that fail. */
const START_TIMEOUT = 3 * MINUTE;

/** Publishes the request and waits for its run to appear. A refused request appears too, as a failed run. */
export async function requestRun(
  { queue, store, clock }: Runtime,
  body: { request_id: string; dataset: string[]; spec: Spec; cache?: boolean },
): Promise<Run> {
  await queue.publish(TOPICS.requests, { data: Buffer.from(JSON.stringify(body)), attributes: {} });
  for (const deadline = clock.now() + START_TIMEOUT; clock.now() < deadline;) {
    await clock.sleep(SECOND / 2);
    const [run] = await runsOfRequest(store, body.request_id, 1);
    if (run) return run;
  }
  throw new Refusal(
    "not_started",
    "the deployment has not taken the request yet, and will once it can; see the log of evalweir-splitter",
  );
}

/** Finds the unfinished run that the same command started, or asks for a new one. */
export async function rejoinOrRequest(
  runtime: Runtime,
  addresses: string[],
  { sources, spec, useCache: cache }: RunCommand,
): Promise<Started> {
  const command = `cli-${idOf(sources, spec, cache)}-`;
  const isSame = ({ origin, stop }: Run): boolean => !stop && origin.requestId?.startsWith(command) === true;
  const unfinished = (await listRuns(runtime.store, { active: true }, RECENT_RUNS)).find(isSame);
  const run =
    unfinished ??
    (await requestRun(runtime, { request_id: command + randomUUID(), dataset: addresses, spec, cache }));
  return { run, resumed: unfinished !== undefined };
}
