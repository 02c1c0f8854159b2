/** A monitor's page: its counts, alerts, trends and windows. */
import type { VNode } from "preact";
import type { MonitorPage } from "../../page.ts";
import { Trend } from "../charts/trend.tsx";
import { Badge } from "../components/badge.tsx";
import { Cards, Layout, Notice, Section, Tile } from "../components/layout.tsx";
import { Table } from "../components/table.tsx";
import { count, time, words } from "../format.ts";
import { estimateOf, meanColumns, metricNames } from "./estimates.tsx";
import { OpenAlerts } from "./monitors.tsx";

export function Monitor(monitor: MonitorPage): VNode {
  const { name, status, error, events, failures, last_event_at, alerts, windows } = monitor;
  const causes = Object.entries(failures).map(([code, amount]) => `${count(amount)} ${words(code)}`);
  return (
    <Layout
      title={name}
      place="Monitors"
      badges={[<Badge state={status} />, <OpenAlerts {...monitor} />]}
      facts={[last_event_at ? `Last event ${time(last_event_at)}` : "No event yet"]}
    >
      {error && (
        <Notice tone="bad" title={words(error.code)}>
          {error.message}
        </Notice>
      )}
      <dl class="card tiles">
        <Tile label="Events scored" value={count(events.scored)} />
        <Tile
          label="Failed"
          value={count(events.failed)}
          note={causes.join(", ")}
          tone={events.failed > 0 ? "bad" : undefined}
        />
        <Tile label="Skipped for the budget" value={count(events.skipped)} />
        <Tile label="Sampled out" value={count(events.sampled_out)} />
        <Tile
          label="Duplicates"
          value={count(events.duplicates)}
          note={events.duplicates > 0 && "not scored: id seen before"}
        />
      </dl>
      {alerts.length > 0 && <Alerts alerts={alerts} />}
      {windows.length > 0 && [<Trends {...monitor} />, <Windows windows={windows} />]}
    </Layout>
  );
}

function Alerts({ alerts }: Pick<MonitorPage, "alerts">): VNode {
  return (
    <Section title="Alerts">
      <Table
        items={alerts.toSorted((a, b) => Number(b.state === "open") - Number(a.state === "open"))}
        pageSize={10}
        columns={[
          { head: "State", value: ({ state }) => state, cell: ({ state }) => <Badge state={state} /> },
          {
            head: "Kind",
            style: "name",
            value: ({ kind }) => kind,
            cell: ({ kind, metric }) => [kind, <small>{metric}</small>],
          },
          {
            head: "Finding",
            style: "wide",
            cell: ({ message, event_ids }) => [
              message,
              event_ids.length > 0 && <small>Events: {event_ids.join(", ")}</small>,
            ],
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

const toTheSecond = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** Shows seconds only where windows need them to be told apart. */
function startFormat(windows: MonitorPage["windows"]): (start: string) => string {
  const hasSeconds = windows.some(({ start }) => new Date(start).getUTCSeconds() > 0);
  return hasSeconds ? (start) => toTheSecond.format(new Date(start)) : time;
}

function Trends({ windows, levels, alerts }: MonitorPage): VNode {
  const startText = startFormat(windows);
  return (
    <Section title="Trend" note="Each window's mean with its 95% interval.">
      <Cards most={3}>
        {metricNames(windows).map((name) => (
          <Trend
            name={name}
            points={windows.toReversed().map((window) => ({
              at: Date.parse(window.start),
              label: startText(window.start),
              estimate: estimateOf(name, window),
            }))}
            levels={levels.filter(({ metric }) => metric === name)}
            flags={alerts
              .filter(({ metric }) => metric === name)
              .map(({ opened_at }) => Date.parse(opened_at))}
          />
        ))}
      </Cards>
    </Section>
  );
}

function Windows({ windows }: Pick<MonitorPage, "windows">): VNode {
  const startText = startFormat(windows);
  return (
    <Section title="Windows">
      <Table
        items={windows}
        pageSize={12}
        columns={[
          {
            head: "Start",
            style: "tight",
            value: ({ start }) => start,
            cell: ({ start, closed }) => [
              startText(start),
              " ",
              !closed && <Badge state="running">open</Badge>,
            ],
          },
          { head: "Scored", style: "number", value: ({ events }) => events.scored },
          { head: "Failed", style: "number", value: ({ events }) => events.failed },
          ...meanColumns(windows),
        ]}
      />
    </Section>
  );
}
