/** The list of runs. */
import type { VNode } from "preact";
import type { RunsPage } from "../../page.ts";
import { Layout } from "../components/layout.tsx";
import { fileName } from "../format.ts";
import { experimentLink } from "../links.ts";
import { RunTable } from "./run-table.tsx";

export function Runs({ runs, older }: RunsPage): VNode {
  const inProgress = runs.filter(({ progress }) => progress !== undefined).length;
  return (
    <Layout title="Runs" place="Runs" facts={[inProgress > 0 && `${inProgress} in progress`]}>
      {runs.length === 0 ? (
        <p class="card empty">
          No run yet. Drop a dataset into the inbox, or call <code>evalweir run FILE</code>.
        </p>
      ) : (
        <RunTable
          title="Newest first"
          runs={runs}
          older={older}
          columns={[
            {
              head: "Experiment",
              style: "name",
              value: ({ experiment }) => experiment,
              cell: ({ experiment }) => experiment && <a href={experimentLink(experiment)}>{experiment}</a>,
            },
            {
              head: "Dataset",
              style: "text",
              value: ({ dataset }) => fileName(dataset),
              cell: ({ dataset }) => <span title={dataset}>{fileName(dataset)}</span>,
            },
          ]}
        />
      )}
    </Layout>
  );
}
