/** Finds a result's first failed rows, for the JUnit and Markdown exports. */
import { cellText } from "../../dataset/rows/cell-text.ts";
import { type StoredResult, tableRows } from "../rows.ts";

interface FailedRow {
  /** The row's id, or else its number in the table. */
  label: string;
  reasons: [metric: string, reason: string][];
}

export async function firstFailedRows(result: StoredResult, limit: number): Promise<FailedRow[]> {
  const { run, statistics } = result.summary;
  const wanted = Math.min(limit, run.failed_rows);
  const failed: FailedRow[] = [];
  if (wanted === 0) return failed;
  const names = Object.keys(statistics);
  for await (const rows of tableRows(result)) {
    for (const row of rows) {
      const reasons = names
        .filter((name) => row.cells[`${name}/status`] === "failed")
        .map((name): [string, string] => [name, String(row.cells[`${name}/reason`])]);
      if (reasons.length === 0) continue;
      const label = cellText(row, "id").slice(0, 200) || `#${row.index + 1}`;
      if (failed.push({ label, reasons }) === wanted) return failed;
    }
  }
  return failed;
}
