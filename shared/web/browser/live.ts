/** Keeps a served page up to date by polling, for as long as it can change and is in view. */
import { useEffect, useState } from "preact/hooks";
import type { Page, RunLine } from "../page.ts";
import { isServed } from "./links.ts";

const BUSY_MS = 2000;
const QUIET_MS = 10_000;

interface Live {
  page: Page;
  /** True if the last try to refresh it failed. */
  stale: boolean;
}

export function useLivePage(first: Page): Live {
  const [live, setLive] = useState<Live>({ page: first, stale: false });
  useEffect(() => {
    const wait = isServed ? waitOf(live.page) : undefined;
    if (wait === undefined) return undefined;
    // A hidden tab gets no animation frames, and so does not poll.
    const timer = setTimeout(() => requestAnimationFrame(() => void refreshed(live).then(setLive)), wait);
    return () => clearTimeout(timer);
  }, [live]);
  return live;
}

async function refreshed({ page }: Live): Promise<Live> {
  const fresh = await fetch(location.href, { headers: { accept: "application/json" } })
    .then((response) => (response.ok ? (response.json() as Promise<Page>) : undefined))
    .catch(() => undefined);
  return { page: fresh ?? page, stale: !fresh };
}

function waitOf(page: Page): number | undefined {
  const isInProgress = ({ progress }: Pick<RunLine, "progress">): boolean => progress !== undefined;
  switch (page.kind) {
    case "report":
      return isInProgress(page.summary.run) ? BUSY_MS : undefined;
    case "experiment":
      return page.runs.some(isInProgress) ? BUSY_MS : undefined;
    case "runs":
      return page.runs.some(isInProgress) ? BUSY_MS : QUIET_MS;
    case "monitors":
    case "monitor":
      return QUIET_MS;
    default:
      return undefined;
  }
}
