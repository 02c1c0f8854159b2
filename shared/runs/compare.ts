/** Finds the results that a comparison names, and compares them. */
import { type CompareOptions, compareResults } from "../results/compare/compare.ts";
import type { Comparison } from "../results/compare/comparison.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { Refusal } from "../util/errors.ts";
import { findBaseline } from "./find-baseline.ts";
import { type FindOptions, findResult } from "./find-result.ts";

const MAX_COMPARED_RUNS = 12;

export type CompareRunsOptions = CompareOptions & FindOptions;

/** Compares the other runs with the first. Each is a run id, a result folder or a `latest.json`. */
export async function compareRuns(
  runtime: Runtime,
  references: string[],
  options: CompareRunsOptions = {},
): Promise<Comparison> {
  requireRunCount(references);
  const { local, gate } = options;
  // One after another, so that an error names the first reference that is wrong.
  const [named, ...candidates] = await Array.fromAsync(references, (reference) =>
    findResult(runtime, reference, { local }),
  );
  const ids = candidates.map(({ summary }) => summary.run.id);
  const baseline = gate
    ? await findBaseline(runtime, references[0]!, named!, ({ run }) => ids.includes(run.id))
    : named!;
  return compareResults([baseline, ...candidates], runtime.settings, options);
}

export function requireRunCount({ length }: string[]): void {
  if (length < 2 || length > MAX_COMPARED_RUNS) {
    throw new Refusal("usage", `a comparison takes 2 to ${MAX_COMPARED_RUNS} runs, not ${length}`);
  }
}
