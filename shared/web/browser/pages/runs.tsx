/** The list of runs. */
import type { VNode } from "preact";
import type { RunLine, RunsPage } from "../../page.ts";
import { Layout, Section } from "../components/layout.tsx";
import type { Column } from "../components/table.tsx";
import { between, decimal, shortPath } from "../format.ts";
import { experimentLink } from "../links.ts";
import { OlderRuns, PICK_NOTE, RunTable, RunTools } from "./run-table.tsx";

const SCORES_SHOWN = 3;
const EXAMPLE = `{"prompt": "Capital of France?", "response": "Paris", "reference": "Paris"}
{"prompt": "Capital of Peru?", "response": "Cusco", "reference": "Lima"}`;

export function Runs({ runs, older, search, inbox }: RunsPage): VNode {
  const inProgress = runs.filter(({ progress }) => progress !== undefined).length;
  return (
    <Layout title="Runs" place="Runs" facts={[inProgress > 0 && `${inProgress} in progress`]}>
      {runs.length === 0 && !search ? (
        <div class="card first-steps">
          <h2>No run yet</h2>
          <p>
            Save these lines as <code>first.jsonl</code>:
          </p>
          <pre>{EXAMPLE}</pre>
          <p>
            Copy the file into <code>{inbox}</code> and its run appears here. From a terminal, call{" "}
            <code>evalweir run first.jsonl</code>.
          </p>
        </div>
      ) : (
        <Section title="Newest first" note={PICK_NOTE} tools={<RunTools />}>
          <RunTable runs={runs} columns={COLUMNS} />
          <OlderRuns older={older} search={search} />
        </Section>
      )}
    </Layout>
  );
}

const COLUMNS: Column<RunLine>[] = [
  {
    head: "Scores",
    style: "tight",
    cell: ({ metrics }) => [
      metrics.slice(0, SCORES_SHOWN).map(({ name, mean, ci95 }) => (
        <div class="mean" title={`${name}, 95% interval ${between(ci95)}`}>
          <span class="note">{name}</span> {decimal(mean)}
        </div>
      )),
      metrics.length > SCORES_SHOWN && <small>and {metrics.length - SCORES_SHOWN} more</small>,
    ],
  },
  {
    head: "Experiment",
    style: "name",
    value: ({ experiment }) => experiment,
    cell: ({ experiment }) => experiment && <a href={experimentLink(experiment)}>{experiment}</a>,
  },
  {
    head: "Dataset",
    style: "text",
    value: ({ dataset }) => shortPath(dataset),
    cell: ({ dataset }) => <span title={dataset}>{shortPath(dataset)}</span>,
  },
];
