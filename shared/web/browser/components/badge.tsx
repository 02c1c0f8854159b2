/** Badges that show a status or a verdict in its colour. */
import type { ComponentChildren, VNode } from "preact";

const TONES: Record<string, string> = {
  succeeded: "good",
  passed: "good",
  better: "good",
  resolved: "good",
  active: "good",
  supported: "good",
  relevant: "good",
  contradicted: "bad",
  unsupported: "warn",
  broken: "bad",
  partial: "warn",
  incomplete: "bad",
  failed: "bad",
  worse: "bad",
  lost: "bad",
  open: "bad",
  queued: "busy",
  running: "busy",
};

export function Badge({ state, children }: { state: string; children?: ComponentChildren }): VNode {
  return <span class={`badge ${TONES[state] ?? ""}`}>{children ?? state}</span>;
}

export function GateBadge({ passed }: { passed: boolean }): VNode {
  const state = passed ? "passed" : "failed";
  return <Badge state={state}>gate {state}</Badge>;
}
