/** The sweeper for runs: wakes every unfinished one, which then resends whatever is overdue. */
import type { Backend } from "../ports/backend.ts";
import { wake } from "./queue-messages.ts";
import { pagesOfRuns } from "./store.ts";

/** Skips foreground runs, which only the process that waits for them may continue. */
export async function sweepRuns({ store, queue }: Backend): Promise<void> {
  for await (const page of pagesOfRuns(store, { active: true }))
    await Promise.all(page.filter(({ origin }) => !origin.attended).map(({ id }) => wake(queue, id)));
}
