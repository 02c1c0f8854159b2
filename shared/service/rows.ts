/** Opens the rows of a run or of a monitor's windows, to query or to export them. */
import { dirname } from "node:path/posix";
import { monitorTables, type Period, whileWindowsChange } from "../monitors/windows/tables.ts";
import { type ExportedFile, exportFiles } from "../results/export/export.ts";
import { requireTableFormat, selectedRows, type Selection } from "../results/export/selection.ts";
import { type FoundResult, ResultFolder } from "../results/folder.ts";
import { RowSet } from "../results/query/row-set.ts";
import { tableOf } from "../results/query/table.ts";
import type { Runtime } from "../scoring/runtime.ts";
import type { ExportFormat } from "../spec/gate.ts";
import { Refusal } from "../util/errors.ts";

export type RowChoice = Selection & Period;

/** With `storesIndex`, the index of a large run is kept in its result's folder. A window's never is. */
export function rowsOfResult(runtime: Runtime, result: FoundResult, { storesIndex = false } = {}): RowSet {
  const { bucket, name } = result.file;
  const isStored = storesIndex && !("window" in result.summary);
  const folder = isStored ? new ResultFolder(runtime.bucket(bucket), `${dirname(name)}/`) : undefined;
  return new RowSet(runtime.state, [tableOf(result, folder)]);
}

/** Calls `read` with the monitor's rows, and again if a window is rewritten meanwhile. */
export function withMonitorRows<T>(
  runtime: Runtime,
  name: string,
  period: Period,
  read: (rows: RowSet) => Promise<T>,
): Promise<T> {
  return whileWindowsChange(async () =>
    read(new RowSet(runtime.state, await monitorTables(runtime, name, period))),
  );
}

/** The files of some rows of a result, or of the monitor that `source` names. */
export async function exportRows(
  runtime: Runtime,
  source: FoundResult | string,
  format: ExportFormat,
  choice: RowChoice,
): Promise<ExportedFile[]> {
  requireTableFormat(format);
  const filesOf = async (rows: RowSet, id: string): Promise<ExportedFile[]> =>
    exportFiles(await selectedRows(rows, id, choice), format);
  if (typeof source === "string")
    return withMonitorRows(runtime, source, choice, (rows) => filesOf(rows, `monitors/${source}`));
  if ((choice.since ?? choice.until ?? choice.window) !== undefined)
    throw new Refusal("usage", "since and until choose a monitor's windows; name one as monitors/NAME");
  return filesOf(rowsOfResult(runtime, source), source.summary.run.id);
}
