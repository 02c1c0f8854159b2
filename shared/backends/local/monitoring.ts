import { SECOND } from "../../clock.ts";
import { messageOf } from "../../errors.ts";
import { advanceMonitorInTurn } from "../../pipeline/monitor/advance.ts";
import { MONITOR_COLLECTIONS } from "../../pipeline/monitor/collections.ts";
import { sweepMonitors } from "../../pipeline/monitor/sweep.ts";
import { TOPICS } from "../../pipeline/pipeline.ts";
import { EventKeeper } from "./event-keeper.ts";
import type { LocalService } from "./service.ts";

const SWEEP_INTERVAL = SECOND;

/** The monitors' stages in one process. Events can be taken as soon as this returns. */
export function startMonitoring(service: LocalService): { close(): Promise<void> } {
  const { pipeline } = service;
  const keeper = new EventKeeper(pipeline);
  const closing = new AbortController();
  pipeline.keepEvents = (batch) => keeper.keep(batch);
  service.subscribe(TOPICS.monitorWakes, 1024, ({ attributes }) =>
    advanceMonitorInTurn(pipeline, attributes.monitor!),
  );

  async function sweep(): Promise<void> {
    await keeper.deleteExpired();
    // Purging also empties the database's log, through which erased text has passed.
    if (await sweepMonitors(pipeline, advanceMonitorInTurn))
      await pipeline.store.purge(MONITOR_COLLECTIONS.markers);
  }

  async function sweepUntilClosed(): Promise<void> {
    const logFault = (error: unknown): void =>
      pipeline.log("ERROR", "sweep failed", { error: messageOf(error) });
    await keeper.recover().catch(logFault);
    while (!closing.signal.aborted) {
      await sweep().catch(logFault);
      await pipeline.clock.sleep(SWEEP_INTERVAL, closing.signal).catch(() => {});
    }
  }

  const sweeping = sweepUntilClosed();
  return {
    async close() {
      closing.abort();
      await Promise.all([keeper.close(), sweeping]);
    },
  };
}
