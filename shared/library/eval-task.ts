/** `EvalTask`, the library's main class, modelled on that of Vertex AI's SDK. */
import { Refusal } from "../util/errors.ts";
import type { EvalOptions, EvalTaskOptions } from "./options.ts";
import type { EvalResult } from "./result.ts";

/**
 * A dataset and its metrics.
 *
 * @example
 * const result = await new EvalTask({ dataset: "answers.jsonl", metrics: ["bleu", "fluency"] }).evaluate();
 * result.summaryMetrics["fluency/mean"];
 */
export class EvalTask {
  readonly #options: EvalTaskOptions;

  constructor(options: EvalTaskOptions) {
    this.#options = { ...options };
  }

  /** Starts a new run and waits for it. Rejects with a `Refusal` if nothing could be evaluated. */
  async evaluate(options: EvalOptions = {}): Promise<EvalResult> {
    const { evaluate } = await import("./evaluate.ts");
    return evaluate({
      dataset: this.#options.dataset,
      ...underMainNames(this.#options),
      ...underMainNames(options),
    });
  }
}

/** Resolves the options' aliases and drops undefined values, so that `evaluate` overrides only what it gives. */
function underMainNames(options: EvalOptions): EvalOptions {
  const {
    runnable,
    model = runnable,
    experimentRunName,
    experimentRun = experimentRunName,
    ...rest
  } = options;
  if (runnable && model !== runnable) throw new Refusal("bad_spec", "give `model` or `runnable`, not both");
  const given = Object.entries({ ...rest, model, experimentRun }).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given);
}
