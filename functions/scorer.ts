/** The scorer function: scores batches of rows and of live events. */
import type { BatchJob } from "../shared/runs/queue-messages.ts";
import { scoreBatch } from "../shared/runs/scorer/score-batch.ts";
import type { Runtime } from "../shared/scoring/runtime.ts";
import { handlersOf } from "../shared/service/routes.ts";
import { onPush } from "./push.ts";

/** A batch that has killed earlier tries gets a thread of its own. */
async function scoreOnThread(runtime: Runtime, job: BatchJob): Promise<void> {
  if (!job.isolated) return scoreBatch(runtime, job);
  const { ScorerPool } = await import("../shared/service/threads/scorer-pool.ts");
  return new ScorerPool({ env: runtime.settings.env }, runtime.queue, 0).score(job);
}

export const handlers = handlersOf("scorer", { scoreBatch: scoreOnThread });
export default onPush(handlers);
