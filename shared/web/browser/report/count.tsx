/** Links from the report's figures to their rows. They are plain text while the page has no rows to show. */
import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext } from "preact/hooks";
import { count } from "../format.ts";
import { RowsLink } from "../rows/rows-table.tsx";

export const HasRows = createContext(false);

export function ToRows(props: { where: string[]; label?: string; children?: ComponentChildren }): VNode {
  return useContext(HasRows) ? <RowsLink {...props} /> : <span title={props.label}>{props.children}</span>;
}

export function Count({ rows, where }: { rows: number; where: string[] }): VNode {
  return rows > 0 ? <ToRows where={where}>{count(rows)}</ToRows> : <>0</>;
}
