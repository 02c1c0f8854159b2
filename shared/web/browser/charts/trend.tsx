/** A chart of a metric's means over runs or windows. */
import type { VNode } from "preact";
import type { Range } from "../../../stats/interval.ts";
import type { MetricEstimate } from "../../page.ts";
import { type AddressChanges, viewLinkProps } from "../components/address.tsx";
import { between, brief, count, decimal, direction } from "../format.ts";
import { along, extentOf, shareOf, ticksOf } from "./scale.ts";
import { timeTicks } from "./time-axis.ts";

const DENSE_POINTS = 60;

export interface TrendPoint {
  /** Its place along the chart. */
  at: number;
  label: string;
  /** Where the next point must begin for a line to join them. Set only if `at` is a time. */
  end?: number;
  /** Another page, or the view of this one that shows the point's rows. */
  link: string | AddressChanges;
  isChosen?: boolean;
  estimate: MetricEstimate | undefined;
}

interface TrendProps {
  name: string;
  /** Oldest first; at least one has the metric. */
  points: TrendPoint[];
  levels?: { label: string; value: number | null }[];
  /** Places to mark, such as where the fall behind an alert began. */
  flags?: number[];
}

/** Joins only neighbours with the same signature: other means do not compare, and a gap has no scores. */
export function Trend({ name, points, levels = [], flags = [] }: TrendProps): VNode {
  const known = points.flatMap(({ estimate, ...point }, place) =>
    estimate?.mean == null ? [] : { ...point, ...estimate, place, mean: estimate.mean },
  );
  const values = [
    ...known.flatMap(({ mean, ci95 }) => [mean, ...(ci95 ?? [])]),
    ...levels.map(({ value }) => value),
  ];
  const ticks = ticksOf(extentOf(values));
  const height: Range = [ticks[0]!, ticks.at(-1)!];
  const width: Range = [points[0]!.at, points.at(-1)!.at];
  const x = (at: number): string => along(at, width);
  const y = (value: number): string => `${100 - 100 * shareOf(value, height)}%`;
  const { better } = points.findLast(({ estimate }) => estimate)!.estimate!;
  const ends = points.length > 1 ? [points[0]!, points.at(-1)!] : points;
  const isDated = points[0]!.end !== undefined;
  const isDense = known.length > DENSE_POINTS;
  const shownFlags = flags.filter((at) => at >= width[0] && at < (points.at(-1)!.end ?? Infinity));

  return (
    <figure class="card trend" aria-label={`Trend of ${name}`}>
      <header>
        <h3>{name}</h3>
        <span class="note">{direction(better)}</span>
      </header>
      <svg class={`${isDated ? "dated" : ""} ${isDense ? "dense" : ""}`}>
        {isDated &&
          timeTicks(width).map(({ at, date, time }) => (
            <>
              <line class="grid" x1={x(at)} x2={x(at)} y1="0" y2="100%" />
              {[time, date].filter(Boolean).map((text, line) => (
                <text class="tick" x={x(at)} y="100%" dy={14 + 14 * line} text-anchor="middle">
                  {text}
                </text>
              ))}
            </>
          ))}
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
        {shownFlags.map((at) => (
          <line class="flag" x1={x(at)} x2={x(at)} y1="0" y2="100%" />
        ))}
        {known.map(({ at, place, mean, ci95, signature }, i) => {
          const last = known[i - 1];
          return (
            <>
              {ci95 && <line class="span" x1={x(at)} x2={x(at)} y1={y(ci95[0])} y2={y(ci95[1])} />}
              {last?.signature === signature && last.place === place - 1 && at <= (last.end ?? at) && (
                <line class="link" x1={x(last.at)} y1={y(last.mean)} x2={x(at)} y2={y(mean)} />
              )}
            </>
          );
        })}
        {known.map(({ at, label, link, isChosen, mean, ci95, failed }) => (
          // The table beside a monitor's charts has the same links, for the keyboard.
          <a {...linkTo(link)} tabindex={isDated ? -1 : undefined}>
            <circle
              class={isChosen ? "chosen" : failed > 0 ? "warn" : undefined}
              cx={x(at)}
              cy={y(mean)}
              r={isDense ? 2.5 : 4}
            />
            <title>{`${label}: ${decimal(mean)} (${between(ci95)}), ${count(failed)} failed`}</title>
          </a>
        ))}
      </svg>
      {!isDated && (
        <div class="axis">
          {ends.map(({ label }) => (
            <span title={label}>{label}</span>
          ))}
        </div>
      )}
      <figcaption class="legend note">
        {levels.map(({ label, value }) => (
          <span class={`key ${label}`}>
            {label} {value === null ? "still being learned" : decimal(value)}
          </span>
        ))}
        {shownFlags.length > 0 && <span class="key flag">start of an alert</span>}
        {known.some(({ failed }) => failed > 0) && <span class="warn">● some rows failed</span>}
      </figcaption>
    </figure>
  );
}

function linkTo(link: TrendPoint["link"]): object {
  return typeof link === "string" ? { href: link } : viewLinkProps(link, "rows");
}
