/** The messages between a sandbox and the process that started it. */
import type { Cause } from "../../util/errors.ts";
import type { JudgeRequest } from "../../metrics/custom-judge.ts";
import type { MetricResult } from "../../metrics/metric.ts";

export interface SandboxSetup {
  /** The absolute path of the settings module. */
  module: string;
  /** How long a row may block the sandbox. */
  rowSeconds: number;
  /** How far the sandbox may grow once the module is loaded. */
  megabytes: number;
}

export interface Call {
  /** From 1. */
  id: number;
  metric: string;
  cells: Record<string, unknown>;
  /** The columns that fail the row once they are read. */
  unreadable: [column: string, Cause][];
  timeoutSeconds: number;
  options: Record<string, unknown>;
}

/** A question that a call puts to the judge. The parent asks it, since it holds the run's model session. */
export interface Ask {
  /** From 1. */
  ask: number;
  call: number;
  question: string;
  request: JudgeRequest | undefined;
}

export type Reply = { ask: number; answer: unknown } | { ask: number; failure: Cause };

export type Answer = { id: number; result: MetricResult } | { id: number; failure: Cause };

/** The first message names the module that was loaded. Each later one is a list of answers, or a question. */
export type SandboxMessage = { moduleHash: string } | Answer[] | Ask;

/** What the watchdog writes to `KILL_CAUSE_FD` before it kills the sandbox. */
export interface KillCause {
  reason: string;
  /** The call that is known to be at fault, or 0. */
  culprit: number;
}

export const KILL_CAUSE_FD = 3;

/** The places in the memory that a sandbox shares with its watchdog. */
export const PULSE = { beats: 0, call: 1, restingMegabytes: 2 };
