/** Draws an estimate as a dot within its interval. The figures always stand beside it as text. */
import type { VNode } from "preact";
import type { Interval, Range } from "../../../stats/interval.ts";
import { along } from "./scale.ts";

interface IntervalMarkProps {
  value: number | null;
  interval: Interval | null;
  range: Range;
  /** A value to compare it with, drawn as a line. */
  against?: number | null;
  tone?: string;
}

export function IntervalMark({ value, interval, range, against, tone = "" }: IntervalMarkProps): VNode {
  return (
    <svg class={`interval ${tone}`} aria-hidden="true">
      <line class="track" x1="0" x2="100%" y1="50%" y2="50%" />
      {against != null && (
        <line class="against" x1={along(against, range)} x2={along(against, range)} y1="0" y2="100%" />
      )}
      {interval && (
        <line class="span" x1={along(interval[0], range)} x2={along(interval[1], range)} y1="50%" y2="50%" />
      )}
      {value !== null && <circle cx={along(value, range)} cy="50%" r="4" />}
    </svg>
  );
}
