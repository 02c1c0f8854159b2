/** Converts outcomes into the results of Vertex AI's API and of its output files. */
import type { Cause } from "../util/errors.ts";
import { GRPC } from "../util/grpc.ts";

/** One metric's columns for a row that has not failed. Without a score, `reason` says why. */
export interface MetricCells {
  score?: number | null;
  reason?: string;
  explanation?: string;
  pairwise_choice?: string;
  raw_output?: string[];
  per_rubric_result?: { rubric: string; verdict: boolean; explanation: string }[];
}

export function scoreResult({ score }: MetricCells): object {
  return { score: score ?? undefined };
}

export function pointwiseResult(cells: MetricCells): object {
  return rawResult(cells) ?? { ...scoreResult(cells), explanation: cells.explanation ?? cells.reason };
}

export function pairwiseResult(cells: MetricCells): object {
  return rawResult(cells) ?? { pairwiseChoice: cells.pairwise_choice, explanation: cells.explanation };
}

export function rubricResult(cells: MetricCells): object {
  const rubricCritiqueResults = cells.per_rubric_result?.map(({ rubric, verdict }) => ({ rubric, verdict }));
  return { ...scoreResult(cells), rubricCritiqueResults };
}

/** A result of the `metrics` form. */
export function metricResult(cells: MetricCells): object {
  const rubricVerdicts = cells.per_rubric_result?.map(({ rubric, verdict, explanation }, index) => ({
    evaluatedRubric: rubricOf(rubric, index),
    verdict,
    reasoning: explanation,
  }));
  return { ...pointwiseResult(cells), rubricVerdicts };
}

export function rubricOf(description: string, index: number): object {
  return { rubricId: String(index + 1), content: { property: { description } } };
}

function rawResult({ raw_output }: MetricCells): object | undefined {
  return raw_output && { customOutput: { rawOutputs: { rawOutput: raw_output } } };
}

/** A cause as a `google.rpc.Status`. */
export function rpcStatusOf({ code, message }: Cause): { code: number; message: string } {
  return { code: grpcCodeOf(code), message };
}

function grpcCodeOf(code: string): number {
  if (code === "cancelled") return GRPC.cancelled;
  if (code.endsWith("_exhausted")) return GRPC.resourceExhausted;
  if (isTransient(code)) return GRPC.unavailable;
  const liesInInput = /_(column|dataset|line|reference|spec|type)$/.test(code);
  return liesInInput ? GRPC.invalidArgument : GRPC.failedPrecondition;
}

/** True of a model call's failure that lies neither in the row nor in the reply, so that asking again may help. */
export function isTransient(code: string): boolean {
  return code === "server_error" || code === "timed_out";
}
