/** A bar chart of the compared runs' means, with their ranks. */
import type { VNode } from "preact";
import type { Comparison } from "../../../results/compare/comparison.ts";
import { along, shareOf } from "../charts/scale.ts";
import { between, brief, count, decimal, direction } from "../format.ts";
import { meansOf, type MetricMeans } from "./means.ts";
import { colourOf, RunName } from "./run-name.tsx";

export function Bars({ comparison }: { comparison: Comparison }): VNode {
  return (
    <figure class="card bars" aria-label="Bar chart">
      {meansOf(comparison).map(({ name, better, range, runs }) => (
        <div role="group" aria-label={name}>
          <header>
            <h3>{name}</h3>
            <span class="note">
              {between([...range], brief)}, {direction(better)}
            </span>
          </header>
          {runs.map((run) => (
            <div class="bar" style={colourOf(run.index)} title={`95% interval ${between(run.ci95)}`}>
              <b class="rank">{run.rank === null ? "–" : run.label}</b>
              <RunName runs={comparison.runs} index={run.index} />
              <Bar {...run} range={range} />
              <span>
                {decimal(run.mean)}
                {run.unranked && <small>{run.label}</small>}
                {run.failed > 0 && <small class="bad">{count(run.failed)} failed</small>}
              </span>
            </div>
          ))}
        </div>
      ))}
    </figure>
  );
}

/** Grows from zero, or from the end of the scale that is nearest to it. */
function Bar({ mean, ci95, range }: MetricMeans["runs"][number] & Pick<MetricMeans, "range">): VNode {
  const [from, to] = [shareOf(0, range), shareOf(mean ?? 0, range)];
  return (
    <svg aria-hidden="true">
      <rect class="track" width="100%" height="100%" rx="3" />
      <rect x={`${100 * Math.min(from, to)}%`} width={`${100 * Math.abs(to - from)}%`} height="100%" rx="3" />
      {ci95 && <line x1={along(ci95[0], range)} x2={along(ci95[1], range)} y1="50%" y2="50%" />}
      {ci95?.map((end) => (
        <line x1={along(end, range)} x2={along(end, range)} y1="22%" y2="78%" />
      ))}
    </svg>
  );
}
