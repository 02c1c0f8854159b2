/** The sweeper for runs: wakes every unfinished one, which then resends whatever is overdue. */
import type { Backend } from "../ports/backend.ts";
import { wake } from "./queue-messages.ts";
import type { Run } from "./run.ts";
import { listRuns } from "./store.ts";

const PAGE = 100;

/** Skips foreground runs, which only the process that waits for them may continue. */
export async function sweepRuns({ store, queue }: Backend): Promise<void> {
  let page: Run[] = [];
  do {
    page = await listRuns(store, { active: true }, PAGE, page.at(-1));
    await Promise.all(page.filter(({ origin }) => !origin.attended).map(({ id }) => wake(queue, id)));
  } while (page.length === PAGE);
}
