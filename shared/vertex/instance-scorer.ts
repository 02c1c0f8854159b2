/** Scores the rows of one API request on one metric, with no run. */
import { Row } from "../dataset/rows/row.ts";
import type { Outcome } from "../metrics/metric.ts";
import { type Billing, execute, type Limits } from "../scoring/execute.ts";
import { cachedPlan, type Plan, planOf } from "../scoring/plan.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { MAX_SPEC_BYTES } from "../spec/spec-file.ts";
import type { MetricEntry } from "../spec/spec.ts";
import { invalid } from "./errors.ts";
import { Sessions } from "./sessions.ts";

const NO_CALLS: Billing = {
  account: "",
  generationScope: "",
  budget: { usd: 0, maxCalls: 0 },
  cache: { read: false, write: false },
};

export class InstanceScorer {
  readonly runtime: Runtime;
  readonly sessions: Sessions;

  constructor(runtime: Runtime) {
    this.runtime = runtime;
    this.sessions = new Sessions(runtime);
  }

  /** A client repeats its metrics for every row, so plans are cached. */
  planOf(entry: MetricEntry): Plan {
    if (JSON.stringify(entry).length > MAX_SPEC_BYTES)
      throw invalid(`a metric may have ${MAX_SPEC_BYTES / 1024} KB at most`);
    const spec = { metrics: [entry] };
    const plan = cachedPlan(this.runtime, "vertex", spec);
    // A plan keeps to the weights that it first found, and a model may be prepared anew.
    return plan.kind === "neural" ? planOf(spec, this.runtime.settings) : plan;
  }

  score(plan: Plan, rows: Row[]): Promise<Outcome[]> {
    if (plan.kind === "computed") return this.#execute(plan, rows, NO_CALLS);
    const { name, metric } = plan.metrics[0]!;
    const model = (metric.signature?.judge ?? metric.signature?.model ?? name) as string;
    return this.sessions.use({ model, isJudge: true }, ({ models }) => this.#execute(plan, rows, models));
  }

  async #execute(plan: Plan, rows: Row[], models: Limits["models"]): Promise<Outcome[]> {
    const outcomes: Outcome[] = [];
    const { stop } = await execute(
      this.runtime,
      plan,
      rows,
      { models },
      { add: (_, [outcome]) => void outcomes.push(outcome!) },
    );
    if (stop) throw stop;
    return outcomes;
  }
}
