/** Keeps a served page up to date by polling, for as long as it can change and is in view. */
import { useEffect, useState } from "preact/hooks";
import type { Page, RunLine } from "../page.ts";
import { useAddress } from "./components/address.tsx";
import { isServed } from "./links.ts";

const BUSY_MS = 2000;
const QUIET_MS = 10_000;
const SEARCH_MS = 60_000;

interface Live {
  page: Page;
  /** True if the last try to refresh it failed. */
  stale: boolean;
}

/** The keys of the address on which the server's data for a page depends. */
const SERVER_KEYS: Partial<Record<Page["kind"], string[]>> = {
  runs: ["search", "after"],
  experiment: ["search", "after"],
  monitor: ["since", "until", "window"],
};

export function useLivePage(first: Page): Live {
  const address = useAddress();
  const view = JSON.stringify(SERVER_KEYS[first.kind]?.map((key) => address.get(key)));
  const [live, setLive] = useState({ page: first, stale: false, view });
  useEffect(() => {
    const wait = !isServed ? undefined : view === live.view ? waitOf(live.page) : 0;
    if (wait === undefined) return undefined;
    const controller = new AbortController();
    const refresh = async (): Promise<void> => {
      const next = await refreshed(live, controller.signal);
      if (!controller.signal.aborted) setLive({ ...next, view });
    };
    // A hidden tab gets no animation frames, and so does not poll.
    const timer = setTimeout(() => requestAnimationFrame(() => void refresh()), wait);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [live, view]);
  return live;
}

async function refreshed({ page }: Live, signal: AbortSignal): Promise<Live> {
  const fresh = await fetch(location.href, { headers: { accept: "application/json" }, signal })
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
    case "runs":
      // A search may read thousands of runs.
      if (page.search) return page.runs.some(isInProgress) ? QUIET_MS : SEARCH_MS;
      return page.runs.some(isInProgress) ? BUSY_MS : QUIET_MS;
    case "experiments":
      return SEARCH_MS;
    case "monitors":
    case "monitor":
      return QUIET_MS;
    default:
      return undefined;
  }
}
