import type { Backend } from "../ports.ts";
import type { Cause } from "../report/summary.ts";
import { wake } from "./messages.ts";
import { updateRun } from "./run-store.ts";
import type { Run } from "./run.ts";

/** The first cause stands, and none is taken once the final status is fixed. */
export function stopRun({ store }: Backend, id: string, { code, message }: Cause): Promise<Run> {
  return updateRun(store, id, (run) => {
    const isOpen = run.phase === "preparing" || run.phase === "scoring";
    return isOpen && !run.stop ? { ...run, stop: { code, message } } : undefined;
  });
}

export async function cancelRun(backend: Backend, id: string): Promise<Run> {
  const run = await stopRun(backend, id, { code: "cancelled", message: "the run was cancelled" });
  await wake(backend.queue, id);
  return run;
}

/** For a process that closes in good order: no row killed it, so the next one need not go row by row. */
export function leaveRun({ store, queue }: Backend, id: string): Promise<Run> {
  return updateRun(store, id, (run) => ({
    ...run,
    flights: run.flights.map((flight) => (flight.queue === queue.id ? { ...flight, failures: 0 } : flight)),
  }));
}
