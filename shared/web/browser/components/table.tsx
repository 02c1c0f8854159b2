/** A sortable table that shows more rows on request, and can open each in a dialog. */
import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { count, NONE } from "../format.ts";
import { navigate, useAddress } from "./address.tsx";
import { Dialog } from "./dialog.tsx";

type Value = string | number | null | undefined;

export interface Column<Item> {
  head: string;
  style?: "pick" | "number" | "name" | "tight" | "wide" | "text";
  /** What the column sorts by and, without `cell`, shows. */
  value?: (item: Item) => Value;
  cell?: (item: Item) => ComponentChildren;
  /** In a table of a rows source, the name by which the source sorts it. */
  sort?: string;
}

interface TableProps<Item> {
  items: Item[];
  columns: Column<Item>[];
  pageSize?: number;
  empty?: string;
  /** The key of the address that holds its order. Without it, the order is lost on a reload. */
  sortKey?: string;
  /** Makes each row open in a dialog. */
  detail?: { title: (item: Item) => string; body: (item: Item) => ComponentChildren };
}

interface Order {
  column: number;
  sign: 1 | -1;
}

const collator = new Intl.Collator(undefined, { numeric: true });

export function Table<Item>({
  items,
  columns,
  pageSize = 25,
  empty,
  sortKey,
  detail,
}: TableProps<Item>): VNode {
  const [order, setOrder] = useOrder(columns, sortKey);
  const [limit, setLimit] = useState(pageSize);
  const [opened, open] = useState<number>();
  const sorted = useMemo(() => sort(items, columns, order), [items, columns, order]);
  const current = opened === undefined ? undefined : sorted[opened];

  return (
    <div class="card flush">
      <Grid
        items={sorted.slice(0, limit)}
        columns={columns}
        order={order}
        onSort={setOrder}
        onOpen={detail && open}
      />
      {items.length === 0 && <p class="empty">{empty}</p>}
      {items.length > limit && (
        <button class="more" onClick={() => setLimit(limit + 4 * pageSize)}>
          Show more ({count(items.length - limit)} left)
        </button>
      )}
      {detail && current !== undefined && (
        <Dialog title={detail.title(current)} place={opened!} total={sorted.length} onMove={open}>
          {detail.body(current)}
        </Dialog>
      )}
    </div>
  );
}

function useOrder<Item>(
  columns: Column<Item>[],
  key: string | undefined,
): [Order | undefined, (order: Order | undefined) => void] {
  const own = useState<Order>();
  const address = useAddress();
  if (key === undefined) return own;
  const text = address.get(key) ?? "";
  const column = columns.findIndex(({ head }) => head === text.replace(/^-/, ""));
  return [
    column < 0 ? undefined : { column, sign: text.startsWith("-") ? -1 : 1 },
    (order) => navigate({ [key]: order && (order.sign < 0 ? "-" : "") + columns[order.column]!.head }),
  ];
}

interface GridProps<Item> {
  items: Item[];
  columns: Column<Item>[];
  order: Order | undefined;
  onSort: (order: Order | undefined) => void;
  /** By default, a column with a `value` can be sorted. */
  sorts?: (column: Column<Item>) => boolean;
  onOpen?: (place: number) => void;
}

/** A table's head and rows, as they are given. Its owner sorts and pages them. */
export function Grid<Item>({ items, columns, order, onSort, sorts, onOpen }: GridProps<Item>): VNode {
  return (
    <div class="scroll">
      <table>
        <thead>
          <tr>
            {columns.map((column, i) => (
              <Head
                column={column}
                sign={order?.column === i ? order.sign : undefined}
                onSort={
                  (sorts?.(column) ?? column.value)
                    ? (sign) => onSort(sign && { column: i, sign })
                    : undefined
                }
              />
            ))}
          </tr>
        </thead>
        <tbody>
          {items.map((item, place) => (
            <tr class={onOpen && "opens"} onClick={onOpen && (() => onOpen(place))}>
              {columns.map(({ style, value, cell }, i) => {
                const content = cell ? cell(item) : shown(value!(item));
                return (
                  <td class={style}>
                    {onOpen && i === 0 ? (
                      <button aria-haspopup="dialog">{content}</button>
                    ) : (
                      <div>{content}</div>
                    )}
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface HeadProps<Item> {
  column: Column<Item>;
  sign: Order["sign"] | undefined;
  onSort: ((sign: Order["sign"] | undefined) => void) | undefined;
}

/** A click sorts upward, a second downward, and a third restores the order. */
function Head<Item>({ column: { head, style }, sign, onSort }: HeadProps<Item>): VNode {
  return (
    <th scope="col" class={style} aria-sort={sign && (sign > 0 ? "ascending" : "descending")}>
      {onSort ? <button onClick={() => onSort(!sign ? 1 : sign > 0 ? -1 : undefined)}>{head}</button> : head}
    </th>
  );
}

function shown(value: Value): string {
  return typeof value === "number" ? count(value) : (value ?? NONE);
}

function sort<Item>(items: Item[], columns: Column<Item>[], order: Order | undefined): Item[] {
  const valueOf = order && columns[order.column]?.value;
  return valueOf ? sortedBy(items, valueOf, order.sign) : items;
}

/** Items without a value come last either way, so that a failure never reads as the lowest score. */
export function sortedBy<Item>(items: Item[], valueOf: (item: Item) => Value, sign: Order["sign"]): Item[] {
  return items
    .map((item) => ({ item, value: valueOf(item) }))
    .sort(({ value: a }, { value: b }) => {
      if (a == null || b == null) return Number(a == null) - Number(b == null);
      const areNumbers = typeof a === "number" && typeof b === "number";
      return sign * (areNumbers ? a - b : collator.compare(String(a), String(b)));
    })
    .map(({ item }) => item);
}
