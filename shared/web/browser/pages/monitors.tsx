/** The list of monitors. */
import type { VNode } from "preact";
import type { MonitorLine, MonitorsPage } from "../../page.ts";
import { Badge } from "../components/badge.tsx";
import { Layout } from "../components/layout.tsx";
import { Table } from "../components/table.tsx";
import { NONE, plural, time } from "../format.ts";
import { monitorLink } from "../links.ts";

export function Monitors({ monitors }: MonitorsPage): VNode {
  return (
    <Layout title="Monitors" place="Monitors">
      <Table
        items={monitors}
        empty="No monitor yet. Put a spec at monitors/NAME/evalweir.yaml in the inbox."
        columns={[
          {
            head: "Monitor",
            style: "name",
            value: ({ name }) => name,
            cell: ({ name }) => <a href={monitorLink(name)}>{name}</a>,
          },
          {
            head: "Status",
            value: ({ status }) => status,
            cell: ({ status, waiting }) => [
              <Badge state={status} />,
              waiting && <small class="warn">events are waiting</small>,
            ],
          },
          {
            head: "Alerts",
            value: ({ open_alerts }) => open_alerts,
            cell: (line) => <OpenAlerts {...line} />,
          },
          {
            head: "Last event",
            style: "tight",
            value: ({ last_event_at }) => last_event_at,
            cell: ({ last_event_at }) => (last_event_at ? time(last_event_at) : NONE),
          },
          { head: "Scored", style: "number", value: ({ events }) => events.scored },
          { head: "Failed", style: "number", value: ({ events }) => events.failed },
        ]}
      />
    </Layout>
  );
}

export function OpenAlerts({ open_alerts: open }: Pick<MonitorLine, "open_alerts">): VNode {
  return open > 0 ? (
    <Badge state="open">{plural(open, "open alert")}</Badge>
  ) : (
    <Badge state="quiet">no open alert</Badge>
  );
}
