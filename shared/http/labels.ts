/** The routes by which a run's page reads and stores people's labels. */
import { Hono } from "hono";
import { z } from "zod";
import { calibrationOf } from "../results/calibrate/calibrate.ts";
import { type Judged, readJudged } from "../results/calibrate/judged.ts";
import { LabelFile } from "../results/calibrate/label-file.ts";
import { disagreementsOf, guidanceOf, labelScaleOf, sampleToLabel } from "../results/calibrate/labelling.ts";
import type { Labels } from "../results/calibrate/labels.ts";
import type { FoundResult } from "../results/folder.ts";
import { parseBody } from "../runs/triggers/request-body.ts";
import type { Evaluations } from "../service/evaluations.ts";
import { Refusal } from "../util/errors.ts";
import { validate } from "../util/validate.ts";
import type { LabelsAnswer } from "../web/labels.ts";

const MAX_CHANGES = 1000;
/** Each takes 20 bytes a row. */
const METRICS_KEPT = 4;

const labelsQuery = z.strictObject({ metric: z.string() });
const labelsBody = labelsQuery.extend({
  labels: z
    .array(z.strictObject({ position: z.int().nonnegative(), label: z.number().nullable() }))
    .min(1)
    .max(MAX_CHANGES),
});

interface Prepared {
  judged: Judged;
  sample: number[];
}

export function labelRoutes(evaluations: Evaluations): Hono {
  const prepare = keepingTheLatest();
  async function open(id: string, metric: string): Promise<Prepared & { file: LabelFile }> {
    // Only a run's id, since `result` would take a folder too.
    const result = await evaluations.result((await evaluations.get(id)).id);
    const file = new LabelFile(evaluations.runtime.bucket(result.file.bucket), result);
    return { ...(await prepare(result, metric)), file };
  }

  return new Hono()
    .get("/v1/runs/:id/labels", async (context) => {
      const { metric } = validate(labelsQuery, context.req.query(), "query", "bad_request");
      const { file, ...prepared } = await open(context.req.param("id"), metric);
      return context.json(answerOf(prepared, await file.read(prepared.judged)));
    })
    .post("/v1/runs/:id/labels", async (context) => {
      // Another site can send this type only after a preflight, which is never granted. That holds even where a
      // proxy drops the headers that the app's guard reads.
      if (!/^application\/json\s*(;|$)/i.test(context.req.header("content-type") ?? ""))
        throw new Refusal("bad_request", "send labels with the content type application/json");
      const body = parseBody(new Uint8Array(await context.req.arrayBuffer())).value;
      const { metric, labels } = validate(labelsBody, body, "request", "bad_request");
      const { file, ...prepared } = await open(context.req.param("id"), metric);
      return context.json(answerOf(prepared, await file.change(prepared.judged, labels)));
    });
}

/** Reads a metric's rows once while it is being labelled, so that a label costs no pass over the result. */
function keepingTheLatest(): (result: FoundResult, metric: string) => Promise<Prepared> {
  const kept = new Map<string, Promise<Prepared>>();
  return async (result, metric) => {
    const key = JSON.stringify([result.file.name, result.file.generation, metric]);
    const prepared =
      kept.get(key) ??
      readJudged(result, metric).then((judged) => ({ judged, sample: sampleToLabel(judged) }));
    kept.delete(key);
    kept.set(key, prepared);
    if (kept.size > METRICS_KEPT) kept.delete(kept.keys().next().value!);
    return prepared.catch((error: unknown) => {
      kept.delete(key);
      throw error;
    });
  };
}

function answerOf({ judged, sample }: Prepared, labels: Labels): LabelsAnswer {
  return {
    choices: labelScaleOf(judged).choices,
    guidance: guidanceOf(judged),
    sample,
    labels: [...labels.values].map(([position, label]) => ({ position, label })),
    calibration: labels.values.size > 0 ? calibrationOf(judged, labels) : null,
    disagreements: disagreementsOf(judged, labels),
  };
}
