/** A table of runs, in which some can be picked for a comparison. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { rowsText } from "../../../results/sample.ts";
import type { RunLine } from "../../page.ts";
import { Badge } from "../components/badge.tsx";
import { Section } from "../components/layout.tsx";
import { useSearch } from "../components/search.tsx";
import { type Column, Table } from "../components/table.tsx";
import { count, percent, time, words } from "../format.ts";
import { comparisonLink, olderLink, runLink } from "../links.ts";

interface RunTableProps<Run> {
  title: string;
  runs: Run[];
  older: string | undefined;
  /** Further columns, after those that every list of runs has. */
  columns: Column<Run>[];
}

export function RunTable<Run extends RunLine>({ title, runs, older, columns }: RunTableProps<Run>): VNode {
  const [picked, setPicked] = useState<string[]>([]);
  const toggle = (id: string): void =>
    setPicked(picked.includes(id) ? picked.filter((other) => other !== id) : [...picked, id]);
  const all: Column<Run>[] = [
    {
      head: "Pick",
      style: "pick",
      cell: ({ id, name, progress, rows }) => (
        <input
          type="checkbox"
          aria-label={`Compare ${name ?? id}`}
          checked={picked.includes(id)}
          disabled={progress !== undefined || rows === 0}
          onChange={() => toggle(id)}
        />
      ),
    },
    {
      head: "Run",
      style: "name",
      value: ({ id, name }) => name ?? id,
      cell: ({ id, name }) => [
        <a href={runLink(id)}>{name ?? id}</a>,
        id === picked[0] && <small>baseline</small>,
      ],
    },
    { head: "Status", style: "tight", value: ({ status }) => status, cell: (run) => <Status {...run} /> },
    {
      head: "Rows",
      style: "number",
      value: ({ rows }) => rows,
      cell: ({ rows, sampledFrom, failedRows }) => [
        rowsText(rows, sampledFrom),
        failedRows > 0 && <small class="bad">{count(failedRows)} failed</small>,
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
  const searchText = (run: Run): string => [run.id, ...all.map(({ value }) => value?.(run))].join("\n");
  const [found, searchBox] = useSearch(runs, searchText, "Search runs");
  const compare = (): void => location.assign(comparisonLink(picked));

  return (
    <Section
      title={title}
      note="Pick two or more to compare. The first that you pick is the baseline."
      tools={[
        searchBox,
        <button class="control primary" disabled={picked.length < 2} onClick={compare}>
          Compare
        </button>,
      ]}
    >
      <Table items={found} columns={all} pageSize={Infinity} empty="No run matches." />
      {older && <a href={olderLink(older)}>Older runs →</a>}
    </Section>
  );
}

export function Status({ status, progress, errorCode }: RunLine): VNode {
  return (
    <>
      <Badge state={status}>
        {status} {status === "running" && percent(progress!)}
      </Badge>
      {errorCode && errorCode !== status && <small>{words(errorCode)}</small>}
    </>
  );
}
