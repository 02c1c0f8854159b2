/** An experiment's page: its runs in groups that compare, what differs among them, and their trends. */
import type { VNode } from "preact";
import type { ExperimentPage, ExperimentRun } from "../../page.ts";
import { Trend } from "../charts/trend.tsx";
import { GateBadge } from "../components/badge.tsx";
import { Cards, Layout, Notice, Section } from "../components/layout.tsx";
import { type Column, Table } from "../components/table.tsx";
import { NONE, plural, shortPath } from "../format.ts";
import { runLink } from "../links.ts";
import { estimateOf, meanColumns, metricNames } from "./estimates.tsx";
import { OlderRuns, PICK_NOTE, RunTable, RunTools } from "./run-table.tsx";

const nameOf = ({ id, name }: ExperimentRun): string => name ?? id;

const GATE: Column<ExperimentRun> = {
  head: "Gate",
  value: ({ gatePassed }) => (gatePassed === undefined ? undefined : Number(gatePassed)),
  cell: ({ gatePassed }) => gatePassed !== undefined && <GateBadge passed={gatePassed} />,
};

export function Experiment({ name, runs, older, search }: ExperimentPage): VNode {
  const scored = runs.filter(({ group }) => group >= 0);
  const unscored = runs.filter(({ group }) => group < 0);
  const groups = [...Map.groupBy(scored, ({ group }) => group).values()];
  const setup = [
    ...(runs.some(({ gatePassed }) => gatePassed !== undefined) ? [GATE] : []),
    ...differences(runs),
  ];
  const table = (own: ExperimentRun[]): VNode => (
    <RunTable runs={own} columns={[...meanColumns(own), ...setup]} />
  );
  const hasGroups = groups.length > 1;
  return (
    <Layout
      title={name}
      place="Experiments"
      facts={[plural(runs.length, "run") + (older ? " on this page" : "")]}
    >
      <Section title="Runs" note={PICK_NOTE} tools={<RunTools />}>
        {hasGroups ? (
          <Notice tone="warn" title={`${groups.length} groups of runs that do not compare`}>
            Runs are apart if they are of different cases, or if a metric was scored in different ways, as by
            another judge.
          </Notice>
        ) : (
          table(runs)
        )}
        {hasGroups && unscored.length > 0 && table(unscored)}
        {groups.length === 1 && <Trends runs={scored} />}
      </Section>
      {hasGroups &&
        groups.map((own, i) => (
          <Section title={`Group ${i + 1}`} note={plural(own.length, "run")}>
            {table(own)}
            <Trends runs={own} />
          </Section>
        ))}
      <OlderRuns older={older} search={search} />
      {scored.length > 0 && <Signatures runs={scored.toReversed()} />}
    </Layout>
  );
}

/** A column for each setting that is not the same in all runs. */
function differences(runs: ExperimentRun[]): Column<ExperimentRun>[] {
  const keys = new Set(runs.flatMap(({ setup }) => Object.keys(setup)));
  return [...keys]
    .filter((key) => new Set(runs.map(({ setup }) => setup[key])).size > 1)
    .map((key) => ({
      head: key,
      style: runs.some(({ setup }) => key !== "dataset" && (setup[key]?.length ?? 0) > 30) ? "text" : "tight",
      value: ({ setup }) => setup[key],
      cell: ({ setup: { [key]: value = NONE } }) => (
        <span title={value}>{key === "dataset" ? shortPath(value) : value}</span>
      ),
    }));
}

function Trends({ runs }: { runs: ExperimentRun[] }): VNode | null {
  if (runs.length < 2) return null;
  return (
    <>
      <p class="note">Each run's mean with its 95% interval, oldest first.</p>
      <Cards most={3}>
        {metricNames(runs).map((metric) => (
          <Trend
            name={metric}
            points={runs.toReversed().map((run, at) => ({
              at,
              label: nameOf(run),
              link: runLink(run.id),
              estimate: estimateOf(metric, run),
            }))}
          />
        ))}
      </Cards>
    </>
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
