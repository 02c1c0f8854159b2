/** A monitor's page: its counts and alerts, and the trends, windows, failures, slices and events of a range of time. */
import type { ComponentChildren, VNode } from "preact";
import type { MonitorPage } from "../../page.ts";
import { Trend } from "../charts/trend.tsx";
import { type AddressChanges, useAddress, ViewLink } from "../components/address.tsx";
import { Badge } from "../components/badge.tsx";
import { Cards, Layout, Notice, Section, Tile } from "../components/layout.tsx";
import { Table } from "../components/table.tsx";
import { count, plural, time, words } from "../format.ts";
import { HasRows } from "../report/count.tsx";
import { Failures } from "../report/failures.tsx";
import { Slices } from "../report/slices.tsx";
import { condition, withStatus } from "../rows/conditions.ts";
import { RowsLink } from "../rows/rows-table.tsx";
import { ScoredRows } from "../rows/scored-rows.tsx";
import { servedRows } from "../rows/source.ts";
import { Alerts } from "./alerts.tsx";
import { estimateOf, meanColumns, metricNames } from "./estimates.tsx";
import { OpenAlerts } from "./monitors.tsx";
import { ALL_TIME, NO_SELECTION, PeriodTools } from "./period.tsx";

const FAILED = [withStatus("*", "failed")];
const NOT_FAILED = [condition("*/status", "!=", "failed")];

export function Monitor(monitor: MonitorPage): VNode {
  const { name, status, error, waiting, last_event_at, alerts, windows } = monitor;
  const quiet = waiting ? "Events are waiting" : "No event has been scored yet";
  return (
    <Layout
      title={name}
      place="Monitors"
      badges={[<Badge state={status} />, <OpenAlerts {...monitor} />]}
      facts={[last_event_at ? `Last event ${time(last_event_at)}` : quiet]}
    >
      {error && (
        <Notice tone="bad" title={words(error.code)}>
          {error.message}
        </Notice>
      )}
      {waiting && (
        <Notice tone="warn" title="Events are waiting for a model">
          Its calls have failed since {time(waiting.since)} ({words(waiting.code)}). The events are in no
          count yet, and are scored once it answers.
        </Notice>
      )}
      <Counts {...monitor} />
      {alerts.length > 0 && <Alerts alerts={alerts} />}
      {last_event_at && <Trends {...monitor} />}
      {windows.length > 0 && <Windows windows={windows} />}
      {last_event_at && <Events {...monitor} />}
    </Layout>
  );
}

function Counts({ events, failures }: MonitorPage): VNode {
  const causes = Object.entries(failures).map(([code, amount]) => `${count(amount)} ${words(code)}`);
  const always = { ...NO_SELECTION, since: ALL_TIME, until: undefined };
  return (
    <dl class="card tiles">
      <Tile label="Events scored" value={linkedCount(events.scored, NOT_FAILED, always)} />
      <Tile
        label="Failed"
        value={linkedCount(events.failed, FAILED, always)}
        note={causes.join(", ")}
        tone={events.failed > 0 ? "bad" : undefined}
      />
      <Tile
        label="Skipped for the budget"
        value={linkedCount(events.skipped, [withStatus("*", "not_applicable")], always)}
      />
      <Tile label="Sampled out" value={count(events.sampled_out)} />
      <Tile
        label="Duplicates"
        value={count(events.duplicates)}
        note={events.duplicates > 0 && "not scored: seen before"}
      />
    </dl>
  );
}

function linkedCount(amount: number, where: string[], also: AddressChanges): ComponentChildren {
  return amount === 0 ? (
    "0"
  ) : (
    <RowsLink where={where} also={also}>
      {count(amount)}
    </RowsLink>
  );
}

const toTheSecond = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** Shows seconds only where windows need them to be told apart. */
function startFormat(windows: MonitorPage["windows"]): (start: string) => string {
  const hasSeconds = windows.some(({ start }) => new Date(start).getUTCSeconds() > 0);
  return hasSeconds ? (start) => toTheSecond.format(new Date(start)) : time;
}

const inWindow = (start: string): AddressChanges => ({ ...NO_SELECTION, window: start });

function Trends({ windows, hasEarlier, levels, alerts }: MonitorPage): VNode {
  const chosen = useAddress().get("window");
  const startText = startFormat(windows);
  const [first, last] = [windows.at(-1), windows[0]];
  const note = first && [
    `${plural(windows.length, "window")}, from ${startText(first.start)} to ${startText(last!.end)}: each one's mean with its 95% interval. `,
    hasEarlier && (
      <ViewLink to={{ ...NO_SELECTION, since: undefined, until: first.start }}>Earlier windows</ViewLink>
    ),
  ];
  return (
    <Section title="Trend" note={note} tools={<PeriodTools />}>
      {windows.length === 0 && <p class="card empty">No window lies in this range.</p>}
      <Cards most={2}>
        {metricNames(windows).map((name) => (
          <Trend
            name={name}
            points={windows.toReversed().map((window) => ({
              at: Date.parse(window.start),
              end: Date.parse(window.end),
              label: startText(window.start),
              link: { ...inWindow(window.start), where: undefined, search: undefined },
              isChosen: window.start === chosen,
              estimate: estimateOf(name, window),
            }))}
            levels={levels.filter(({ metric }) => metric === name)}
            flags={alerts
              .filter(({ metric }) => metric === name)
              .map(({ since, opened_at }) => Date.parse(since ?? opened_at))}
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
        pageSize={8}
        sortKey="order"
        columns={[
          {
            head: "Start",
            style: "tight",
            value: ({ start }) => start,
            cell: ({ start, closed, erased }) => [
              <RowsLink where={[]} also={inWindow(start)}>
                {startText(start)}
              </RowsLink>,
              " ",
              !closed && <Badge state="running">open</Badge>,
              erased && <Badge state="erased">events erased</Badge>,
            ],
          },
          { head: "Scored", style: "number", value: ({ events }) => events.scored },
          {
            head: "Failed",
            style: "number",
            value: ({ events }) => events.failed,
            cell: ({ start, events }) => linkedCount(events.failed, FAILED, inWindow(start)),
          },
          ...meanColumns(windows),
        ]}
      />
    </Section>
  );
}

/** The failures, slices and events of the chosen window, or of all that are shown. */
function Events(monitor: MonitorPage): VNode {
  const { name, events, windows, figures, slices, firstReasons, windowsLeftOut, mapping } = monitor;
  const address = useAddress();
  const [window, id] = [address.get("window"), address.getAll("event")];
  const shown = { since: windows.at(-1)?.start, until: windows[0]?.end };
  const asked = { since: address.get("since") ?? shown.since, until: address.get("until") ?? undefined };
  const period = window ? { window } : asked;
  const path = `v1/monitors/${encodeURIComponent(name)}`;
  const options = { exportPath: `${path}/export`, version: events.scored + events.failed + events.skipped };
  const rowsOf = (fixed: AddressChanges): ReturnType<typeof servedRows> =>
    servedRows(`${path}/rows`, fixed, options);
  const isErased = windows.some(({ start, erased }) => erased && start === (window ?? start));
  const scope =
    id.length > 0
      ? `With ${id.length > 1 ? `one of ${id.length} ids` : `the id ${id[0]}`}, from any window. `
      : window && `In the window from ${startFormat(windows)(window)}. `;
  return (
    <HasRows.Provider value>
      {window && <p class="note">What follows is of the window from {startFormat(windows)(window)}.</p>}
      {windowsLeftOut > 0 && (
        <p class="note">
          The failures and slices leave out {plural(windowsLeftOut, "window")} that another spec scored.
        </p>
      )}
      {Object.values(figures.statistics).some(({ failed }) => failed > 0) && (
        <Failures statistics={figures.statistics} firstReasons={firstReasons} source={rowsOf(period)} />
      )}
      {slices.map((table) => (
        <Slices summary={figures} table={table} />
      ))}
      <ScoredRows
        title="Events"
        note={[
          scope && [scope, <ViewLink to={NO_SELECTION}>Show all in the range</ViewLink>, " "],
          (isErased || id.length > 0) && "Events past the retention are erased.",
        ]}
        source={rowsOf(id.length > 0 ? { id } : period)}
        scales={figures.statistics}
        mapping={mapping}
        filters={[{ name: "Failed", where: FAILED }]}
        leading={[
          {
            head: "timestamp",
            style: "tight",
            value: (row) => row.texts("timestamp")[0],
          },
        ]}
      />
    </HasRows.Provider>
  );
}
