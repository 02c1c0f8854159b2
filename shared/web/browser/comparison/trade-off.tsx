/** A scatter plot of the compared runs' quality against their cost or, without that, their latency. */
import type { VNode } from "preact";
import type { Comparison } from "../../../results/compare/comparison.ts";
import type { Range } from "../../../stats/interval.ts";
import { extentOf, shareOf, ticksOf } from "../charts/scale.ts";
import { Section } from "../components/layout.tsx";
import { brief, decimal, direction } from "../format.ts";
import { meansOf } from "./means.ts";
import { colourOf, RunName } from "./run-name.tsx";

const [WIDTH, HEIGHT] = [640, 260];
const UNITS = { cost: "US dollars a row", latency: "seconds" };

export function TradeOff({ comparison }: { comparison: Comparison }): VNode | null {
  const all = meansOf(comparison);
  const measuring = (kind?: keyof typeof UNITS): (typeof all)[number] | undefined =>
    all.find(({ name }) => comparison.metrics[name]!.measures === kind);
  const [quality, amount] = [measuring(undefined), measuring("cost") ?? measuring("latency")];
  if (!quality || !amount) return null;
  const points = quality.runs.flatMap(({ index, mean, ci95 }) => {
    const used = amount.runs.find((run) => run.index === index)?.mean;
    return mean == null || used == null ? [] : { index, mean, ci95, used };
  });
  const across = ticksOf([0, Math.max(...points.map(({ used }) => used), 0) || 1]);
  const up = ticksOf(extentOf(points.flatMap(({ mean, ci95 }) => [mean, ...(ci95 ?? [])])));
  const ends = (ticks: number[]): Range => [ticks[0]!, ticks.at(-1)!];
  const x = (value: number): number => WIDTH * shareOf(value, ends(across));
  const y = (value: number): number => HEIGHT * (1 - shareOf(value, ends(up)));

  return (
    <Section
      title={`${quality.name} against ${amount.name}`}
      note={`Each run's means, with the 95% interval of ${quality.name} (${direction(quality.better)}).`}
    >
      <figure class="card trade-off" aria-label="Scatter plot">
        <svg
          viewBox={`-50 -10 ${WIDTH + 80} ${HEIGHT + 55}`}
          role="img"
          aria-label="Two means of the bar chart, one point a run"
        >
          {up.map((tick) => (
            <>
              <line class="grid" x2={WIDTH} y1={y(tick)} y2={y(tick)} />
              <text x="-8" y={y(tick)} text-anchor="end">
                {brief(tick)}
              </text>
            </>
          ))}
          {across.map((tick) => (
            <text x={x(tick)} y={HEIGHT + 14} text-anchor="middle">
              {brief(tick)}
            </text>
          ))}
          <text x={WIDTH / 2} y={HEIGHT + 34} text-anchor="middle">
            {amount.name}, in {UNITS[comparison.metrics[amount.name]!.measures!]}
          </text>
          {points.map(({ index, mean, ci95, used }) => (
            <g class="series" style={colourOf(index)}>
              {ci95 && <line x1={x(used)} x2={x(used)} y1={y(ci95[0])} y2={y(ci95[1])} />}
              <circle cx={x(used)} cy={y(mean)} r="5">
                <title>{`${comparison.runs[index]!.name}: ${quality.name} ${decimal(mean)}, ${amount.name} ${decimal(used)}`}</title>
              </circle>
            </g>
          ))}
        </svg>
        <figcaption class="legend">
          {points.map(({ index }) => (
            <RunName runs={comparison.runs} index={index} />
          ))}
        </figcaption>
      </figure>
    </Section>
  );
}
