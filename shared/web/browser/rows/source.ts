/** Where a table gets its rows, and the source that asks a rows route of the server. */
import { parseVerbatim } from "../../../util/json.ts";
import type { RowsAnswer } from "../../page.ts";
import { type AddressChanges, queryWith } from "../components/address.tsx";
import { request } from "../components/request.ts";

/** Which rows, in which order. The names are those of the rows routes, and of the page's address. */
export type View = { search: string; where: string[]; sort: string };

export interface RowsPage {
  /** Each row's JSON, with its numbers as they were written. */
  lines: string[];
  positions?: number[];
  /** The rows in the whole view. */
  total: number;
}

export interface RowsSource {
  /** Differs whenever the rows may. */
  key: string;
  page(view: View, start: number, size: number, signal: AbortSignal): Promise<RowsPage>;
  /** A file's own rows answer only the conditions that its links use. */
  takesAnyCondition?: boolean;
  /** The address of the whole view as a file. */
  download?(view: View, format: "csv" | "jsonl"): string;
}

interface ServedOptions {
  /** The route that gives a view as a file. */
  exportPath?: string;
  /** Changes when rows have been added, as in an open window. */
  version?: string | number;
}

/** `fixed` goes with every request, such as a monitor's `window`. */
export function servedRows(
  path: string,
  fixed: AddressChanges = {},
  { exportPath, version }: ServedOptions = {},
): RowsSource {
  const address = (route: string, more: AddressChanges): string =>
    `${route}?${queryWith("", { ...fixed, ...more })}`;
  return {
    key: `${address(path, {})} ${version}`,
    takesAnyCondition: true,
    async page(view, start, size, signal) {
      const page = { lines: [] as string[], positions: [] as number[], total: 0 };
      // The server ends a page of very long rows early.
      for (let token: string | undefined = String(start); token && page.lines.length < size;) {
        const paging = { page_size: String(size - page.lines.length), page_token: token };
        const text: string = await request(address(path, { ...view, ...paging }), { signal });
        const { rows } = parseVerbatim(text) as { rows: unknown[] };
        const { positions = [], total, next_page_token } = JSON.parse(text) as Partial<RowsAnswer>;
        page.lines.push(...rows.map((row) => JSON.stringify(row)));
        page.positions.push(...positions);
        [page.total, token] = [total!, next_page_token];
      }
      return page;
    },
    download: exportPath ? (view, format) => address(exportPath, { ...view, format }) : undefined,
  };
}
