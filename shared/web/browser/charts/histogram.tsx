/** A histogram of scores, with the mean and its interval on the axis. */
import type { VNode } from "preact";
import type { Interval, Range } from "../../../stats/interval.ts";
import type { Distribution } from "../../../stats/tally.ts";
import { brief, plural } from "../format.ts";
import { binsOf, type Limit } from "./bins.ts";
import { IntervalMark } from "./interval-mark.tsx";

interface HistogramProps {
  distribution: Distribution;
  range: Range | null;
  mean: number | null;
  ci95: Interval | null;
  /** Makes a bar lead to the rows whose scores lie within its limits. */
  link: (limits: Limit[], caption: string, bar: VNode) => VNode;
}

export function Histogram({ distribution, range, mean, ci95, link }: HistogramProps): VNode {
  const { bins, span, discrete } = binsOf(distribution, range);
  const tallest = Math.max(...bins.map(({ rows }) => rows));
  const captions = bins.map(({ label, rows }) => `${label}: ${plural(rows, "row")}`);
  const marks = discrete
    ? bins.map(({ label }) => label)
    : [span[0], (span[0] + span[1]) / 2, span[1]].map(brief);
  return (
    <div class={discrete ? "histogram discrete" : "histogram"}>
      <div class="columns">
        {bins.map(({ rows, limits }, i) => (
          <div title={captions[i]}>
            {rows > 0 && link(limits, captions[i]!, <i style={{ height: `${(100 * rows) / tallest}%` }} />)}
          </div>
        ))}
      </div>
      <IntervalMark value={mean} interval={ci95} range={span} />
      <div class="axis" aria-hidden="true">
        {marks.map((mark) => (
          <span>{mark}</span>
        ))}
      </div>
    </div>
  );
}
