/** A table of runs, in which some can be picked for a comparison, and the controls that go with it. */
import type { VNode } from "preact";
import { rowsText } from "../../../results/sample.ts";
import type { RunLine, RunsPage } from "../../page.ts";
import { addressWith, navigate, useAddress } from "../components/address.tsx";
import { Badge } from "../components/badge.tsx";
import { type Column, Table } from "../components/table.tsx";
import { count, percent, time, words } from "../format.ts";
import { comparisonLink, runLink } from "../links.ts";
import { withStatus } from "../rows/conditions.ts";
import { Search } from "../rows/rows-table.tsx";

export const PICK_NOTE = "Pick two or more to compare. The first that you pick is the baseline.";

export function RunTools(): VNode {
  const address = useAddress();
  const picked = address.getAll("pick");
  return (
    <>
      <Search label="Search runs" text={address.get("search") ?? ""} restart={{ after: undefined }} />
      <button
        class="control primary"
        disabled={picked.length < 2}
        onClick={() => location.assign(comparisonLink(picked))}
      >
        Compare{picked.length > 1 && ` ${picked.length}`}
      </button>
    </>
  );
}

/** `columns` follow those that every list of runs has. */
export function RunTable<Run extends RunLine>({
  runs,
  columns,
}: {
  runs: Run[];
  columns: Column<Run>[];
}): VNode {
  const picked = useAddress().getAll("pick");
  const toggle = (id: string): void =>
    navigate(
      { pick: picked.includes(id) ? picked.filter((other) => other !== id) : [...picked, id] },
      { replace: true },
    );
  const all: Column<Run>[] = [
    {
      head: "Pick",
      style: "pick",
      cell: ({ id, name, progress, rows, isGone }) => (
        <input
          type="checkbox"
          aria-label={`Compare ${name ?? id}`}
          checked={picked.includes(id)}
          disabled={progress !== undefined || rows === 0 || isGone}
          onChange={() => toggle(id)}
        />
      ),
    },
    {
      head: "Run",
      style: "name",
      value: ({ id, name }) => name ?? id,
      cell: ({ id, name, requestId }) => [
        <a href={runLink(id)}>{name ?? id}</a>,
        requestId && <small>{requestId}</small>,
        id === picked[0] && <small>baseline</small>,
      ],
    },
    { head: "Status", style: "tight", value: ({ status }) => status, cell: (run) => <Status {...run} /> },
    {
      head: "Rows",
      style: "number",
      value: ({ rows }) => rows,
      cell: ({ id, rows, sampledFrom, failedRows }) => [
        rowsText(rows, sampledFrom),
        failedRows > 0 && (
          <small>
            <a
              class="bad"
              href={`${runLink(id)}&${new URLSearchParams({ where: withStatus("*", "failed") })}#rows`}
            >
              {count(failedRows)} failed
            </a>
          </small>
        ),
      ],
    },
    ...columns,
    {
      head: "Started",
      style: "tight",
      value: ({ startedAt }) => startedAt,
      cell: ({ startedAt }) => time(startedAt),
    },
  ];
  return <Table items={runs} columns={all} pageSize={Infinity} sortKey="order" empty="No run matches." />;
}

export function OlderRuns({ older, search }: Pick<RunsPage, "older" | "search">): VNode | null {
  useAddress();
  if (!older) return null;
  return <a href={addressWith({ after: older })}>{search ? "Search older runs" : "Older runs"} →</a>;
}

export function Status({ status, progress, errorCode, isGone }: RunLine): VNode {
  if (isGone) return <Badge state="gone">result removed</Badge>;
  return (
    <>
      <Badge state={status}>
        {status} {status === "running" && percent(progress!)}
      </Badge>
      {errorCode && errorCode !== status && <small>{words(errorCode)}</small>}
    </>
  );
}
