/** The list of experiments. */
import type { VNode } from "preact";
import type { ExperimentsPage } from "../../page.ts";
import { Layout } from "../components/layout.tsx";
import { Table } from "../components/table.tsx";
import { count, time } from "../format.ts";
import { experimentLink, runLink } from "../links.ts";
import { Status } from "./run-table.tsx";

export function Experiments({ experiments, among }: ExperimentsPage): VNode {
  return (
    <Layout
      title="Experiments"
      place="Experiments"
      facts={[among && `Among the newest ${count(among)} runs`]}
    >
      <Table
        items={experiments}
        empty="No experiment yet. Name one with --experiment, or in the spec."
        columns={[
          {
            head: "Experiment",
            style: "name",
            value: ({ name }) => name,
            cell: ({ name }) => <a href={experimentLink(name)}>{name}</a>,
          },
          { head: "Runs", style: "number", value: ({ runs }) => runs },
          {
            head: "Latest run",
            style: "name",
            cell: ({ latest: { id, name } }) => <a href={runLink(id)}>{name ?? id}</a>,
          },
          { head: "Status", style: "tight", cell: ({ latest }) => <Status {...latest} /> },
          {
            head: "Started",
            style: "tight",
            value: ({ latest }) => latest.startedAt,
            cell: ({ latest }) => time(latest.startedAt),
          },
        ]}
      />
    </Layout>
  );
}
