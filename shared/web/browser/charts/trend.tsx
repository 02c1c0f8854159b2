/** A chart of a metric's means over runs or windows. */
import type { VNode } from "preact";
import type { Range } from "../../../stats/interval.ts";
import type { MetricEstimate } from "../../page.ts";
import { between, brief, count, decimal, direction } from "../format.ts";
import { along, extentOf, shareOf, ticksOf } from "./scale.ts";

export interface TrendPoint {
  /** Its place along the chart. */
  at: number;
  label: string;
  link?: string;
  estimate: MetricEstimate | undefined;
}

interface TrendProps {
  name: string;
  /** Oldest first; at least one has the metric. */
  points: TrendPoint[];
  levels?: { label: string; value: number | null }[];
  /** Places to mark, such as where an alert opened. */
  flags?: number[];
}

/** Joins only means that have the same signature, since others cannot be compared. */
export function Trend({ name, points, levels = [], flags = [] }: TrendProps): VNode {
  const known = points.flatMap(({ estimate, ...point }) =>
    estimate?.mean == null ? [] : { ...point, ...estimate, mean: estimate.mean },
  );
  const values = [
    ...known.flatMap(({ mean, ci95 }) => [mean, ...(ci95 ?? [])]),
    ...levels.map(({ value }) => value),
  ];
  const ticks = ticksOf(extentOf(values));
  const height: Range = [ticks[0]!, ticks.at(-1)!];
  const width = extentOf(points.map(({ at }) => at));
  const x = (at: number): string => along(at, width);
  const y = (value: number): string => `${100 - 100 * shareOf(value, height)}%`;
  const { better } = points.findLast(({ estimate }) => estimate)!.estimate!;
  const ends = points.length > 1 ? [points[0]!, points.at(-1)!] : points;

  return (
    <figure class="card trend" aria-label={`Trend of ${name}`}>
      <header>
        <h3>{name}</h3>
        <span class="note">{direction(better)}</span>
      </header>
      <svg>
        {ticks.map((tick) => (
          <>
            <line class="grid" x1="0" x2="100%" y1={y(tick)} y2={y(tick)} />
            <text x="-12" y={y(tick)} text-anchor="end">
              {brief(tick)}
            </text>
          </>
        ))}
        {levels.map(
          ({ label, value }) =>
            value !== null && <line class={`limit ${label}`} x1="0" x2="100%" y1={y(value)} y2={y(value)} />,
        )}
        {flags.map((at) => at >= width[0] && <line class="flag" x1={x(at)} x2={x(at)} y1="0" y2="100%" />)}
        {known.map(({ at, mean, ci95, signature }, i) => {
          const last = known[i - 1];
          return (
            <>
              {ci95 && <line class="span" x1={x(at)} x2={x(at)} y1={y(ci95[0])} y2={y(ci95[1])} />}
              {last?.signature === signature && (
                <line class="link" x1={x(last.at)} y1={y(last.mean)} x2={x(at)} y2={y(mean)} />
              )}
            </>
          );
        })}
        {known.map(({ at, label, link, mean, ci95, failed }) => (
          <a href={link}>
            <circle class={failed > 0 ? "warn" : undefined} cx={x(at)} cy={y(mean)} r="4" />
            <title>{`${label}: ${decimal(mean)} (${between(ci95)}), ${count(failed)} failed`}</title>
          </a>
        ))}
      </svg>
      <div class="axis">
        {ends.map(({ label }) => (
          <span>{label}</span>
        ))}
      </div>
      <figcaption class="legend note">
        {levels.map(({ label, value }) => (
          <span class={`key ${label}`}>
            {label} {value === null ? "still being learned" : decimal(value)}
          </span>
        ))}
        {flags.some((at) => at >= width[0]) && <span class="key flag">alert opened</span>}
        {known.some(({ failed }) => failed > 0) && <span class="warn">● some rows failed</span>}
      </figcaption>
    </figure>
  );
}
