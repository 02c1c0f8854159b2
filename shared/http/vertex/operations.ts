/** A run as a long-running operation. The Python client rejects unknown fields here, so there are none of ours. */
import pMap from "p-map";
import { isoTime } from "../../clock.ts";
import { Refusal } from "../../errors.ts";
import type { Pipeline } from "../../pipeline/pipeline.ts";
import { getRun, listRuns } from "../../pipeline/run-store.ts";
import type { Run } from "../../pipeline/run.ts";
import { cancelRun } from "../../pipeline/stop.ts";
import { outputDirectoryOf, readAggregations } from "../../pipeline/vertex-output.ts";
import { rpcStatusOf } from "../../pipeline/vertex-results.ts";
import { invalid, unimplemented } from "./errors.ts";

const TYPE = "type.googleapis.com/google.cloud.aiplatform.v1beta1.";
const MAX_PAGE = 100;

/** What a location's runs are listed by. */
export function operationsKey(location: string): string {
  return `vertex ${location}`;
}

export async function getOperation(pipeline: Pipeline, id: string): Promise<object> {
  return operationOf(pipeline, await requireOperation(pipeline, id));
}

export async function cancelOperation(pipeline: Pipeline, id: string): Promise<object> {
  await requireOperation(pipeline, id);
  await cancelRun(pipeline, id);
  return {};
}

export async function listOperations(
  pipeline: Pipeline,
  location: string,
  query: Partial<Record<string, string>>,
): Promise<object> {
  if (query.filter) throw unimplemented("operations cannot be filtered");
  const asked = Number(query.pageSize ?? query.page_size ?? 0);
  if (!Number.isInteger(asked) || asked < 0) throw invalid("pageSize must be a whole number");
  const size = Math.min(asked || MAX_PAGE, MAX_PAGE);
  const token = query.pageToken ?? query.page_token;
  const after = token ? await requireOperation(pipeline, token) : undefined;
  const runs = await listRuns(pipeline.store, { key: operationsKey(location) }, size + 1, after);
  return {
    operations: await pMap(runs.slice(0, size), (run) => operationOf(pipeline, run), { concurrency: 16 }),
    nextPageToken: runs.length > size ? runs[size - 1]!.id : undefined,
  };
}

export async function operationOf(pipeline: Pipeline, run: Run): Promise<object> {
  const { location, uris } = run.origin.vertex!;
  const failures = run.firstReasons.map(([code, detail]) =>
    rpcStatusOf({
      code,
      message: `${run.failedRows} of ${run.rows} rows failed, among them with ${code}: ${detail}`,
    }),
  );
  const genericMetadata = {
    createTime: isoTime(run.startedAt),
    updateTime: isoTime(run.finishedAt ?? run.startedAt),
    partialFailures: failures.length > 0 ? failures : undefined,
  };
  const operation = {
    name: `${location}/operations/${run.id}`,
    metadata: { "@type": `${TYPE}EvaluateDatasetOperationMetadata`, genericMetadata },
  };
  // Google's own polling loop stops as soon as `done` is there, even if it is false.
  if (run.phase !== "done") return operation;
  if (run.stop) return { ...operation, done: true, error: rpcStatusOf(run.stop) };
  const response = {
    "@type": `${TYPE}EvaluateDatasetResponse`,
    outputInfo: { gcsOutputDirectory: outputDirectoryOf(run) },
    aggregationOutput: {
      dataset: { gcsSource: { uris } },
      aggregationResults: await readAggregations(pipeline, run),
    },
  };
  return { ...operation, done: true, response };
}

async function requireOperation({ store }: Pipeline, id: string): Promise<Run> {
  const run = (await getRun(store, id))?.data;
  if (!run?.origin.vertex) throw new Refusal("not_found", `there is no operation ${JSON.stringify(id)}`);
  return run;
}
