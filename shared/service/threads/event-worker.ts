/** The entry point of a worker thread that computes the built-in metrics of live events. It stores nothing. */
import { workerData } from "node:worker_threads";
import { type Computed, computer, type ComputeTask } from "../../monitors/scorer/compute.ts";
import { settingsOf } from "../../spec/settings.ts";
import type { Env } from "../../util/variables.ts";
import { type Watched, whileBeating } from "./heartbeat.ts";

const [, { env }] = workerData as [unknown, { env: Env }];
const compute = computer(settingsOf(env));

export default function score(task: ComputeTask & Watched): Promise<Computed> {
  return whileBeating(task, async (isolation) => compute(task, isolation));
}
