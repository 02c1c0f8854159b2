/** Outcomes in the form of Vertex AI's results, for its API and its output files alike. */
import type { Cause } from "../util/errors.ts";
import { GRPC } from "../util/grpc.ts";

/** One metric's columns for a row that has not failed. Without a score, `reason` says why. */
export interface Judged {
  score?: number | null;
  reason?: string;
  explanation?: string;
  pairwise_choice?: string;
  raw_output?: string[];
  per_rubric_result?: { rubric: string; verdict: boolean; explanation: string }[];
}

export function scoreResult({ score }: Judged): object {
  return { score: score ?? undefined };
}

export function pointwiseResult(judged: Judged): object {
  return rawResult(judged) ?? { ...scoreResult(judged), explanation: judged.explanation ?? judged.reason };
}

export function pairwiseResult(judged: Judged): object {
  return rawResult(judged) ?? { pairwiseChoice: judged.pairwise_choice, explanation: judged.explanation };
}

export function rubricResult(judged: Judged): object {
  const rubricCritiqueResults = judged.per_rubric_result?.map(({ rubric, verdict }) => ({ rubric, verdict }));
  return { ...scoreResult(judged), rubricCritiqueResults };
}

/** A result of the `metrics` form. */
export function metricResult(judged: Judged): object {
  const rubricVerdicts = judged.per_rubric_result?.map(({ rubric, verdict, explanation }, place) => ({
    evaluatedRubric: rubricOf(rubric, place),
    verdict,
    reasoning: explanation,
  }));
  return { ...pointwiseResult(judged), rubricVerdicts };
}

export function rubricOf(description: string, place: number): object {
  return { rubricId: String(place + 1), content: { property: { description } } };
}

function rawResult({ raw_output }: Judged): object | undefined {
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
