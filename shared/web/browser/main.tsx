/** The pages' entry point: reads the embedded JSON, and renders the page of its kind. */
import { render, type VNode } from "preact";
import type { Page } from "../page.ts";
import { ComparisonView } from "./comparison/comparison.tsx";
import { Layout, Notice } from "./components/layout.tsx";
import { isServed } from "./links.ts";
import { useLivePage } from "./live.ts";
import { Experiment } from "./pages/experiment.tsx";
import { Experiments } from "./pages/experiments.tsx";
import { Monitor } from "./pages/monitor.tsx";
import { Monitors } from "./pages/monitors.tsx";
import { Runs } from "./pages/runs.tsx";
import { Report } from "./report/report.tsx";

function View({ page }: { page: Page }): VNode {
  switch (page.kind) {
    case "report":
      return <Report {...page} />;
    case "comparison":
      return <ComparisonView {...page} />;
    case "runs":
      return <Runs {...page} />;
    case "experiments":
      return <Experiments {...page} />;
    case "experiment":
      return <Experiment {...page} />;
    case "monitors":
      return <Monitors {...page} />;
    case "monitor":
      return <Monitor {...page} />;
    case "problem":
      return (
        <Layout title="Nothing to show">
          <Notice tone="bad" title="The reason">
            {page.message}
          </Notice>
        </Layout>
      );
  }
}

function App({ first }: { first: Page }): VNode {
  const { page, stale } = useLivePage(first);
  return (
    <>
      <View page={page} />
      {stale && (
        <aside class="stale">
          <Notice tone="warn" title="Out of date">
            The server does not answer. This page keeps asking.
          </Notice>
        </aside>
      )}
    </>
  );
}

const first = JSON.parse(document.getElementById("page")!.textContent) as Page;
// A function's own address may lack the final slash, without which relative links would leave it.
if (isServed && first.kind === "runs" && !location.pathname.endsWith("/"))
  history.replaceState(null, "", `${location.pathname}/${location.search}`);
render(<App first={first} />, document.getElementById("app")!);
