/** A monitor's stored document: its counts of events, its watchers and its alerts. */
import type { Store, Stored } from "../ports/store.ts";
import type { Spec } from "../spec/spec.ts";
import type { Detector } from "../stats/drift.ts";
import type { Cause } from "../util/errors.ts";
import type { Rule } from "./alerts/rules.ts";
import { MONITOR_COLLECTIONS } from "./collections.ts";

/** Holds no event's text. Windows have documents of their own. */
export interface Monitor {
  name: string;
  createdAt: number;
  /** The last valid spec. It stays when the file breaks or is removed, so that its retention still applies. */
  spec?: Spec;
  /** The generation of the spec file that the watchers were made for. */
  generation?: string;
  /** When the spec file was first found gone. */
  missingSince?: number;
  /** What is wrong with the spec file. */
  error?: Cause;
  events: EventCounts;
  /** Failed events by code. */
  failures: [string, number][];
  lastEventAt?: number;
  /** When a model's answers last gave an event its scores. */
  answeredAt?: number;
  /** Set while events wait for a model. `seenAt` is the time of the last try that failed. */
  outage?: { since: number; seenAt: number; code: string };
  /** How often a column was found taken out of `keep_columns`, since the windows were last cleared of those. */
  withdrawals?: number;
  watchers: Watcher[];
  /** Newest first: all open ones, and the latest resolved ones. */
  alerts: Alert[];
  /** An outbox: alerts are saved here with the change that caused them, and removed once they are published. */
  unannounced: Alert[];
}

export const isMonitorName = (name: string): boolean =>
  /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]{0,79}$/u.test(name);

export async function getMonitor(store: Store, name: string): Promise<Stored<Monitor> | undefined> {
  return isMonitorName(name) ? store.get<Monitor>(MONITOR_COLLECTIONS.monitors, name) : undefined;
}

/** What an alert says when it opens. Ids and numbers, never an event's text. */
export interface AlertFinding {
  kind: "drift" | "threshold" | "failures" | "silence" | "spec";
  metric?: string;
  message: string;
  /** The mean score or the share of failures, and the baseline or threshold that it was held against. */
  value?: number;
  limit?: number;
  /** When the trouble most likely began, and how many events there have been since. */
  since?: string;
  events?: number;
  /** The latest events that were worse than the limit. */
  event_ids: string[];
}

export interface Alert extends AlertFinding {
  id: string;
  monitor: string;
  /** Identifies the rule, which has at most one open alert. */
  rule: string;
  state: "open" | "resolved";
  opened_at: string;
  resolved_at?: string;
  /** `rule_changed` if the rule, its metric or its monitor was changed or removed. */
  resolution?: "recovered" | "rule_changed";
}

/** A watcher is an alert rule together with what it has seen. */
export type RuleOf<Kind> = Extract<Rule, { kind: Kind }>;

export type SequentialWatcher = (
  | (RuleOf<"drift"> & { /** `learned`, `fixed`, or the id of a run. */ source: string })
  | RuleOf<"failures">
) & {
  detector: Detector;
  evidence: string[];
  /** The latest window whose events arrived on time, and how many such scores there have been. */
  live?: { start: number; events: number };
};

/** The scores of one window, as a threshold rule has seen them. */
export interface WatchedWindow {
  start: number;
  end: number;
  sum: number;
  events: number;
  evidence: string[];
  /** Set while it has scores that no check has seen: when to check it, and the latest that this may become. */
  due?: { at: number; latest: number };
  /** The verdict on it. Undefined until it has had enough scores, alone or in a pool. */
  wasWorse?: boolean;
}

export type ThresholdWatcher = RuleOf<"threshold"> & {
  /** The latest ones, in order of time. */
  windows: WatchedWindow[];
  /** The end of the latest window that has a verdict. */
  judgedUntil: number;
  /** The end of the latest window that was dropped from `windows`. */
  forgottenUntil: number;
  /** The dropped windows' scores that were too few for a verdict. */
  leftOver?: WatchedWindow;
};

export type Watcher = SequentialWatcher | ThresholdWatcher | RuleOf<"silence">;

/** What became of events. Each accepted event is one of `scored`, `failed` and `skipped`. */
export interface EventCounts {
  scored: number;
  /** Malformed, or at least one metric failed. */
  failed: number;
  /** The budget left no room for their model calls. */
  skipped: number;
  /** Outside the sample. These leave no marker, so one that is sent twice counts twice. */
  sampled_out: number;
  duplicates: number;
  /** How many of the accepted events had to be given an id. */
  without_id: number;
}

export const NO_EVENTS: Readonly<EventCounts> = Object.freeze({
  scored: 0,
  failed: 0,
  skipped: 0,
  sampled_out: 0,
  duplicates: 0,
  without_id: 0,
});

export function addEventCounts(a: EventCounts, b: EventCounts): EventCounts {
  const sum = { ...a };
  for (const key of Object.keys(NO_EVENTS) as (keyof EventCounts)[]) sum[key] += b[key];
  return sum;
}
