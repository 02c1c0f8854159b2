/** The entry point of a worker thread of `EventThreads`. It stores nothing. */
import { workerData } from "node:worker_threads";
import { computer } from "../../monitors/scorer/compute.ts";
import { eventsOfTraces } from "../../monitors/traces/trace-events.ts";
import { settingsOf } from "../../spec/settings.ts";
import type { Env } from "../../util/variables.ts";
import type { EventResult, EventTask } from "./event-threads.ts";
import { type Watched, whileBeating } from "./heartbeat.ts";

const [, { env }] = workerData as [unknown, { env: Env }];
const compute = computer(settingsOf(env));

export default function work(task: EventTask & Watched): Promise<EventResult> {
  return whileBeating<EventResult>(task, async (isolation) =>
    "traces" in task ? eventsOfTraces(task, isolation) : compute(task, isolation),
  );
}
