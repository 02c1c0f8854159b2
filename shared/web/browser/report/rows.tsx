/** The report's table of rows: all of them from the server, or those that the file holds. */
import type { VNode } from "preact";
import { columnsOf } from "../../../results/rows.ts";
import type { ReportPage } from "../../page.ts";
import { ScoredRows } from "../rows/scored-rows.tsx";
import { servedRows } from "../rows/source.ts";

export function RunRows({ summary }: Pick<ReportPage, "summary" | "slices" | "rows">): VNode {
  return (
    <ScoredRows
      source={servedRows(`v1/runs/${summary.run.id}/rows`)}
      scales={summary.statistics}
      mapping={columnsOf(summary.run.spec)}
    />
  );
}
