import type { VNode } from "preact";
import type { Range } from "../../../stats/interval.ts";
import type { Estimate } from "../../page.ts";
import { IntervalMark } from "../charts/interval-mark.tsx";
import { between, count, decimal } from "../format.ts";

interface EstimateCellProps extends Estimate {
  range: Range;
  against?: number | null;
}

/** A mean in a table, never without the number of rows that failed. */
export function EstimateCell({ mean, ci95, failed, range, against }: EstimateCellProps): VNode {
  return (
    <div class="estimate-cell" title={ci95 ? `95% interval ${between(ci95)}` : undefined}>
      <span>{decimal(mean)}</span>
      <IntervalMark value={mean} interval={ci95} range={range} against={against} />
      {failed > 0 && <small class="bad">{count(failed)} failed</small>}
    </div>
  );
}
