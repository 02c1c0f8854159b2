/** The one table of rows, for runs, comparisons and monitors. Its view is in the address, and a source has the rows. */
import type { ComponentChildren, TargetedKeyboardEvent, VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import {
  type AddressChanges,
  navigate,
  revealElement,
  useAddress,
  ViewLink,
} from "../components/address.tsx";
import { Dialog } from "../components/dialog.tsx";
import { Notice, Section } from "../components/layout.tsx";
import { useLoaded } from "../components/request.ts";
import { SearchBox, Select } from "../components/search.tsx";
import { type Column, Grid } from "../components/table.tsx";
import { count, plural } from "../format.ts";
import type { RowsSource, View } from "./source.ts";

const SECTION = "rows";
const PAGE_SIZE = 25;
/** A search of a large run takes seconds, so it waits for a pause in the typing. */
const TYPING_MS = 200;
/** The changes to the address that go with any new choice of rows. */
export const FROM_THE_TOP = { page: undefined, row: undefined };

export interface Filter {
  name: string;
  where: string[];
}

export interface RowsTableProps<Item> {
  source: RowsSource;
  title?: string;
  note?: ComponentChildren;
  /** More controls, before the table's own. */
  tools?: ComponentChildren;
  /** What the drop-down offers. */
  filters?: Filter[];
  /** `position` is the row's place in its result, from 0, if the source knows it. */
  read: (json: string, position: number | undefined) => Item;
  /** The columns for a page of rows. Those with a `sort` can be sorted. */
  columns: (items: Item[]) => Column<Item>[];
  detail: { title: (item: Item) => string; body: (item: Item) => ComponentChildren };
}

export function RowsTable<Item>(props: RowsTableProps<Item>): VNode {
  const { source, title = "Rows", filters = [], detail } = props;
  const address = useAddress();
  const view: View = {
    search: address.get("search") ?? "",
    where: address.getAll("where"),
    sort: address.get("sort") ?? "",
  };
  const opened = placeIn(address, "row");
  const page = opened === undefined ? (placeIn(address, "page") ?? 0) : Math.floor(opened / PAGE_SIZE);
  const { value, problem, isLoading } = useLoaded(
    JSON.stringify([source.key, view, page]),
    async (signal) => {
      const start = page * PAGE_SIZE;
      const { lines, positions, total } = await source.page(view, start, PAGE_SIZE, signal);
      const items = lines.map((json, i) => props.read(json, positions?.[i]));
      return { items, total, start, columns: props.columns(items) };
    },
  );
  // The browser cannot do this itself, since the rows arrive after the page.
  useEffect(() => {
    if (value && location.hash === `#${SECTION}`) revealElement(SECTION);
  }, [!value]);

  const { items = [], total = 0, start = 0, columns = [] } = value ?? {};
  const sorted = columns.findIndex(({ sort }) => sort === view.sort.replace(/^-/, ""));
  // While the next page loads, the dialog stays open on the nearest row.
  const shown =
    opened !== undefined && isLoading ? Math.max(start, Math.min(opened, start + items.length - 1)) : opened;
  const current = shown === undefined ? undefined : items[shown - start];
  const move = (place: number | undefined): void =>
    navigate(
      {
        row: addressNumberOf(place),
        page: place === undefined && page > 0 ? addressNumberOf(page) : undefined,
      },
      { replace: opened !== undefined },
    );

  return (
    <Section
      id={SECTION}
      title={title}
      note={props.note}
      tools={[
        props.tools,
        filters.length > 0 && <FilterSelect filters={filters} where={view.where} />,
        source.takesAnyCondition && <AddCondition where={view.where} />,
        <Search label="Search rows" text={view.search} restart={FROM_THE_TOP} />,
      ]}
    >
      <Conditions where={view.where} />
      {problem && (
        <Notice tone="bad" title="The rows cannot be shown">
          {problem}
        </Notice>
      )}
      <div class="card flush rows" aria-busy={isLoading} hidden={problem !== undefined}>
        <Grid
          items={items}
          columns={columns}
          order={sorted < 0 ? undefined : { column: sorted, sign: view.sort.startsWith("-") ? -1 : 1 }}
          sorts={({ sort }) => sort !== undefined}
          onSort={(order) =>
            navigate({
              sort: order && (order.sign < 0 ? "-" : "") + columns[order.column]!.sort,
              ...FROM_THE_TOP,
            })
          }
          onOpen={(place) => move(start + place)}
        />
        {items.length === 0 && (
          <p class="empty">
            {isLoading ? "Loading…" : total > 0 ? "The rows end before this page." : "No row matches."}
          </p>
        )}
        {total > 0 && <Pager {...{ source, view, page, start, total }} />}
        {current !== undefined && (
          <Dialog title={detail.title(current)} place={opened!} total={total} onMove={move}>
            {detail.body(current)}
          </Dialog>
        )}
      </div>
    </Section>
  );
}

interface RowsLinkProps {
  where: string[];
  /** Other keys of the address to set, such as a monitor's `window`. */
  also?: AddressChanges;
  label?: string;
  children?: ComponentChildren;
}

/** A link from a figure to the rows behind it, in this page's table. */
export function RowsLink({ where, also, label, children }: RowsLinkProps): VNode {
  const to = { where, event: undefined, search: undefined, ...FROM_THE_TOP, ...also };
  return (
    <ViewLink to={to} reveal={SECTION} label={label} class="to-rows">
      {children}
    </ViewLink>
  );
}

/** The address counts pages and rows from 1. */
export function placeIn(address: URLSearchParams, key: string): number | undefined {
  const number = Number(address.get(key));
  return Number.isSafeInteger(number) && number > 0 ? number - 1 : undefined;
}

export const addressNumberOf = (place: number | undefined): string | undefined =>
  place === undefined ? undefined : String(place + 1);

/** A search box for the address's `search`. `restart` is what a new search changes besides. */
export function Search({
  label,
  text,
  restart,
}: {
  label: string;
  text: string;
  restart: AddressChanges;
}): VNode {
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return undefined;
    const timer = setTimeout(() => {
      navigate({ search: typed, ...restart }, { replace: text !== "" });
      setTyped(undefined);
    }, TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return <SearchBox label={label} value={typed ?? text} onInput={setTyped} />;
}

function FilterSelect({ filters, where }: { filters: Filter[]; where: string[] }): VNode {
  const key = JSON.stringify(where);
  const options = useMemo(() => {
    const offered = [{ name: "All rows", where: [] }, ...filters];
    const isOffered = offered.some((filter) => JSON.stringify(filter.where) === key);
    return isOffered ? offered : [...offered, { name: "Filtered", where }];
  }, [filters, key]);
  return (
    <Select
      label="Filter"
      options={options.map(({ name }) => name)}
      chosen={options.findIndex((filter) => JSON.stringify(filter.where) === key)}
      onChoose={(place) => navigate({ where: options[place]!.where, ...FROM_THE_TOP })}
    />
  );
}

function AddCondition({ where }: { where: string[] }): VNode {
  const add = ({ key, currentTarget: box }: TargetedKeyboardEvent<HTMLInputElement>): void => {
    if (key !== "Enter" || box.value.trim() === "") return;
    navigate({ where: [...where, box.value.trim()], ...FROM_THE_TOP });
    box.value = "";
  };
  return (
    <input
      class="control"
      aria-label="Add a condition"
      placeholder="Condition, as bleu<0.2"
      onKeyDown={add}
    />
  );
}

/** The conditions in force, each with a way to drop it. They are written as `export --where` takes them. */
function Conditions({ where }: { where: string[] }): VNode | null {
  if (where.length === 0) return null;
  return (
    <ul class="conditions" aria-label="Conditions">
      {where.map((condition, i) => (
        <li>
          <code>{condition}</code>
          <ViewLink to={{ where: where.toSpliced(i, 1), ...FROM_THE_TOP }} label={`Remove ${condition}`}>
            ×
          </ViewLink>
        </li>
      ))}
    </ul>
  );
}

function Pager(props: { source: RowsSource; view: View; page: number; start: number; total: number }): VNode {
  const { source, view, page, start, total } = props;
  const last = Math.ceil(total / PAGE_SIZE) - 1;
  const step = (label: string, sign: string, to: number): VNode => {
    const isPossible = to !== page && to >= 0;
    const go = (): void => navigate({ page: to > 0 ? addressNumberOf(to) : undefined });
    return (
      <button
        class="control"
        aria-label={label}
        aria-disabled={!isPossible}
        onClick={() => isPossible && go()}
      >
        {sign}
      </button>
    );
  };
  return (
    <footer class="pager">
      <span class="note" aria-live="polite">
        {last > 0 &&
          start < total &&
          `${count(start + 1)} to ${count(Math.min(total, start + PAGE_SIZE))} of `}
        {plural(total, "row")}
      </span>
      {source.download && (
        <span class="note">
          Download{" "}
          <a href={source.download(view, "csv")} download>
            CSV
          </a>
          {" · "}
          <a href={source.download(view, "jsonl")} download>
            JSONL
          </a>
        </span>
      )}
      {(last > 0 || page > 0) && (
        <span class="tools">
          {step("First page", "«", 0)}
          {step("Previous page", "‹", Math.min(last, page - 1))}
          {step("Next page", "›", Math.min(last, page + 1))}
          {step("Last page", "»", last)}
        </span>
      )}
    </footer>
  );
}
