/** The `monitor` key of a spec, with its defaults filled in and its times in milliseconds. */
import { durationOf } from "../spec/monitor.ts";
import type { Spec } from "../spec/spec.ts";
import { MINUTE } from "../util/clock.ts";

export interface Options {
  sample: number;
  sampleBy: string | undefined;
  window: number;
  /** How long a window waits past its end for events that are on their way. */
  grace: number;
  /** How long text is kept: a little less than the spec's retention, so that the sweeper has erased it by then. */
  keepFor: number;
  storeText: boolean;
  keepColumns: string[];
}

export function optionsOf({ monitor = {} }: Spec): Options {
  const window = durationOf(monitor.window ?? "1h");
  const retention = durationOf(monitor.retention ?? "30d");
  return {
    sample: monitor.sample ?? 1,
    sampleBy: monitor.sample_by,
    window,
    grace: Math.min(window / 10, MINUTE),
    keepFor: retention - Math.min(retention / 5, 5 * MINUTE),
    storeText: monitor.store_text ?? true,
    keepColumns: monitor.keep_columns ?? [],
  };
}

/** True if `earlier` has a column in `keep_columns` that `current` has not. */
export function hasWithdrawn(earlier: Spec | undefined, current: Spec | undefined): boolean {
  const kept = current?.monitor?.keep_columns ?? [];
  return earlier?.monitor?.keep_columns?.some((column) => !kept.includes(column)) ?? false;
}

/** Windows are aligned to the epoch, so an hour or a day is one of UTC. */
export function windowStart(time: number, window: number): number {
  return Math.floor(time / window) * window;
}
