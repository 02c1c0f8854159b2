/** Fetches rows of a run by their positions. */
import { columnsOf } from "../../../results/rows.ts";
import type { RunInfo } from "../../../results/summary.ts";
import { type Loaded, useLoaded } from "../components/request.ts";
import { runPath } from "../report/rows.tsx";
import { servedRows } from "../rows/source.ts";
import { TableRow } from "../rows/table-row.ts";

export function useRowsAt({ id, spec }: RunInfo, wanted: number[]): Loaded<Map<number, TableRow>> {
  return useLoaded(wanted.join(), async (signal) => {
    if (wanted.length === 0) return new Map();
    const source = servedRows(`${runPath(id)}/rows`, { position: wanted.map(String) });
    const { lines, positions } = await source.page(
      { search: "", sort: "", where: [] },
      0,
      wanted.length,
      signal,
    );
    return new Map(positions!.map((at, i) => [at, new TableRow(lines[i]!, columnsOf(spec), at)]));
  });
}
