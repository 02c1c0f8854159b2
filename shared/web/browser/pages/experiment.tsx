/** An experiment's page: its runs, their trends and their signatures. */
import type { VNode } from "preact";
import type { ExperimentPage, ExperimentRun } from "../../page.ts";
import { Trend } from "../charts/trend.tsx";
import { GateBadge } from "../components/badge.tsx";
import { Cards, Layout, Section } from "../components/layout.tsx";
import { type Column, Table } from "../components/table.tsx";
import { plural } from "../format.ts";
import { runLink } from "../links.ts";
import { estimateOf, meanColumns, metricNames } from "./estimates.tsx";
import { RunTable } from "./run-table.tsx";

const nameOf = ({ id, name }: ExperimentRun): string => name ?? id;

const SETUP_COLUMNS: Column<ExperimentRun>[] = [
  {
    head: "Gate",
    value: ({ gatePassed }) => (gatePassed === undefined ? undefined : Number(gatePassed)),
    cell: ({ gatePassed }) => gatePassed !== undefined && <GateBadge passed={gatePassed} />,
  },
  { head: "Model", style: "tight", value: ({ model }) => model },
  {
    head: "Prompt template",
    style: "text",
    value: ({ template }) => template,
    cell: ({ template }) => <span title={template}>{template}</span>,
  },
];

export function Experiment({ name, runs, older }: ExperimentPage): VNode {
  const ended = runs
    .filter(({ progress, metrics }) => progress === undefined && metrics.length > 0)
    .toReversed();
  const used = SETUP_COLUMNS.filter(({ value }) => runs.some((run) => value!(run) !== undefined));
  return (
    <Layout
      title={name}
      place="Experiments"
      facts={[plural(runs.length, "run") + (older ? " on this page" : "")]}
    >
      <RunTable title="Runs" runs={runs} older={older} columns={[...meanColumns(runs), ...used]} />
      {ended.length > 0 && (
        <>
          <Section
            title="Trend"
            note="Each run's mean with its 95% interval, oldest first. A line breaks where the metric's signature changed."
          >
            <Cards most={3}>
              {metricNames(ended).map((metric) => (
                <Trend
                  name={metric}
                  points={ended.map((run, at) => ({
                    at,
                    label: nameOf(run),
                    link: runLink(run.id),
                    estimate: estimateOf(metric, run),
                  }))}
                />
              ))}
            </Cards>
          </Section>
          <Signatures runs={ended} />
        </>
      )}
    </Layout>
  );
}

function Signatures({ runs }: { runs: ExperimentRun[] }): VNode {
  const uses = runs.flatMap((run) => run.metrics.map(({ name, signature }) => ({ name, signature, run })));
  const variants = [...Map.groupBy(uses, ({ name, signature }) => `${name}\n${signature}`).values()]
    .map((same) => ({ ...same[0]!, users: same.map(({ run }) => nameOf(run)) }))
    .sort((a, b) => a.name.localeCompare(b.name));
  return (
    <Section title="Signatures" note="Runs compare on a metric only where its signature is the same.">
      <Table
        items={variants}
        columns={[
          { head: "Metric", style: "name", value: ({ name }) => name },
          { head: "Signature", style: "wide", cell: ({ signature }) => <code>{signature}</code> },
          {
            head: "Runs",
            style: "text",
            cell: ({ users }) => (users.length === runs.length ? "all" : users.join(", ")),
          },
        ]}
      />
    </Section>
  );
}
