/** Scores rows with a prepared model outside a run, to check its conversion. */
import { Row } from "../../../dataset/rows/row.ts";
import type { AsyncMetric, MetricContext, Scored, Services } from "../../metric.ts";
import { neuralMetrics } from "../../registry.ts";
import { modelKindOf } from "../manifest.ts";
import type { Texts } from "../neural-metric.ts";

/** Uses the same metric code as runs do. No text may be blank. */
export async function scoreRows(
  modelsFolder: string,
  model: string,
  rows: Texts[],
  options: { version?: string } = {},
): Promise<Scored[]> {
  const name = modelKindOf(model).metric;
  const definition = neuralMetrics.find((each) => each.name === name)!;
  const parsed = definition.options.parse({
    ...options,
    model: name === "embedding_similarity" ? `local:${model}` : model,
  });
  // A model in a folder needs no judge, no remote model and no bucket.
  const env: MetricContext["env"] = { EVALWEIR_MODELS: modelsFolder };
  const metric = definition.create(parsed, { name, env } as MetricContext) as AsyncMetric;
  const services = { signal: new AbortController().signal } as Services;
  return Promise.all(rows.map(async (cells) => (await metric.score(new Row(cells), services)) as Scored));
}
