/** The table of a monitor's alerts, each of which leads to its events. */
import type { VNode } from "preact";
import type { MonitorPage } from "../../page.ts";
import { Badge } from "../components/badge.tsx";
import { Section } from "../components/layout.tsx";
import { Table } from "../components/table.tsx";
import { time } from "../format.ts";
import { RowsLink } from "../rows/rows-table.tsx";

type Alert = MonitorPage["alerts"][number];

export function Alerts({ alerts }: Pick<MonitorPage, "alerts">): VNode {
  return (
    <Section title="Alerts">
      <Table
        items={alerts.toSorted((a, b) => Number(b.state === "open") - Number(a.state === "open"))}
        pageSize={5}
        columns={[
          {
            head: "State",
            style: "tight",
            value: ({ state }) => state,
            cell: ({ state, resolution }) =>
              resolution === "rule_changed" ? (
                [<Badge state="closed" />, <small>its rule was changed</small>]
              ) : (
                <Badge state={state} />
              ),
          },
          {
            head: "Kind",
            style: "name",
            value: ({ kind }) => kind,
            cell: ({ kind, metric }) => [kind, <small>{metric}</small>],
          },
          { head: "Finding", style: "wide", cell: (alert) => [alert.message, <Evidence {...alert} />] },
          {
            head: "Began",
            style: "tight",
            value: ({ since }) => since,
            cell: ({ since }) => since && time(since),
          },
          {
            head: "Opened",
            style: "tight",
            value: ({ opened_at }) => opened_at,
            cell: ({ opened_at, resolved_at }) => [
              time(opened_at),
              resolved_at && <small>until {time(resolved_at)}</small>,
            ],
          },
        ]}
      />
    </Section>
  );
}

function Evidence({ event_ids: ids }: Alert): VNode | null {
  if (ids.length === 0) return null;
  return (
    <small>
      <RowsLink where={[]} also={{ event: ids, window: undefined }} label="All events of this alert">
        Events
      </RowsLink>
      :{" "}
      {ids.map((id, i) => [
        i > 0 && ", ",
        <RowsLink where={[]} also={{ event: id, window: undefined, row: "1" }}>
          {id}
        </RowsLink>,
      ])}
    </small>
  );
}
