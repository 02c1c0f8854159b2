/** Shows a run as a long-running operation. It adds no fields of its own, which the Python client would reject. */
import pMap from "p-map";
import type { Run } from "../runs/run.ts";
import type { Runtime } from "../scoring/runtime.ts";
import { Evaluations } from "../service/evaluations.ts";
import { firstOfEach } from "../stats/first-reasons.ts";
import { isoTime } from "../util/clock.ts";
import { Refusal } from "../util/errors.ts";
import { invalid, unimplemented } from "./errors.ts";
import { outputDirectoryOf, readAggregations, vertexOriginOf } from "./output-files.ts";
import { rpcStatusOf } from "./results.ts";

const TYPE = "type.googleapis.com/google.cloud.aiplatform.v1beta1.";
const MAX_PAGE = 100;

/** The `origin.key` by which a location's runs are listed. */
export function operationsKey(location: string): string {
  return `vertex ${location}`;
}

export async function getOperation(evaluations: Evaluations, id: string): Promise<object> {
  return operationOf(evaluations.runtime, await requireOperation(evaluations, id));
}

export async function cancelOperation(evaluations: Evaluations, id: string): Promise<object> {
  await requireOperation(evaluations, id);
  await evaluations.cancel(id);
  return {};
}

export async function listOperations(
  evaluations: Evaluations,
  location: string,
  query: Partial<Record<string, string>>,
): Promise<object> {
  if (query.filter) throw unimplemented("operations cannot be filtered");
  const asked = Number(query.pageSize ?? query.page_size ?? 0);
  if (!Number.isInteger(asked) || asked < 0) throw invalid("pageSize must be a whole number");
  const size = Math.min(asked || MAX_PAGE, MAX_PAGE);
  const token = query.pageToken ?? query.page_token;
  const after = token ? await requireOperation(evaluations, token) : undefined;
  const { runs, next } = await evaluations.list({ key: operationsKey(location) }, size, after);
  return {
    operations: await pMap(runs, (run) => operationOf(evaluations.runtime, run), { concurrency: 16 }),
    nextPageToken: next,
  };
}

export async function operationOf(runtime: Runtime, run: Run): Promise<object> {
  const { location, uris } = vertexOriginOf(run)!;
  const failures = firstOfEach(run.firstReasons.map(([code, detail]) => [code, detail])).map(
    ([code, detail]) =>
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
      aggregationResults: await readAggregations(runtime, run),
    },
  };
  return { ...operation, done: true, response };
}

async function requireOperation(evaluations: Evaluations, id: string): Promise<Run> {
  const run = await evaluations.find(id);
  if (!run?.origin.vertex) throw new Refusal("not_found", `there is no operation ${JSON.stringify(id)}`);
  return run;
}
