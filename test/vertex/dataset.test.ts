import { expect, test } from "vitest";
import { choiceMode, AGGREGATIONS, figureOf } from "../../shared/vertex/aggregations.ts";
import { LOCATION, vertex } from "./client.ts";

const LINES = [
  '{"id":9007199254740993,"prediction":"a b","reference":"a b","x":{"exact_match/score":1.50}}',
  '{"response":"a c","reference":"a b"}',
  '{"response":"no reference"}',
  "{}",
];
const START = `/v1beta1/${LOCATION}:evaluateDataset`;
const lines = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

function request(fields: object = {}, outputUriPrefix = "gs://results/out/") {
  return {
    dataset: { gcsSource: { uris: ["gs://inbox/rows.jsonl"] } },
    metrics: [
      { exactMatchSpec: {}, aggregationMetrics: [1, "MAXIMUM"] },
      { rouge_spec: { rouge_type: "rouge1" }, aggregation_metrics: ["AVERAGE"] },
      { rougeSpec: { rougeType: "rouge1", useStemmer: true } },
    ],
    outputConfig: { gcsDestination: { outputUriPrefix } },
    ...fields,
  };
}

async function withRows(rows = LINES, ...settings: Parameters<typeof vertex>) {
  const client = vertex(...settings);
  await client.runtime.bucket("inbox").write("rows.jsonl", rows.join("\n"));
  async function finish(body: object) {
    const started = await client.post(START, body);
    await client.drain();
    return (await client.get(`/ui/${started.body.name}?`)).body;
  }
  return { ...client, finish };
}

test.each(["results", "mine"])("writes Vertex's files beside our result in the bucket %s", async (bucket) => {
  const { finish, read } = await withRows(LINES, { EVALWEIR_WRITABLE_BUCKETS: "mine" });
  const { name, done, metadata, response } = await finish(request({}, `gs://${bucket}/out`));
  const folder = `out/${name.split("/").at(-1)}`;
  const aggregationResults = [
    { aggregationMetric: "AVERAGE", exactMatchMetricValue: { score: 0.5 } },
    { aggregationMetric: "MAXIMUM", exactMatchMetricValue: { score: 1 } },
    { aggregationMetric: "AVERAGE", rougeMetricValue: { score: 0.75 } },
  ];
  expect(done).toBe(true);
  expect(response).toEqual({
    "@type": "type.googleapis.com/google.cloud.aiplatform.v1beta1.EvaluateDatasetResponse",
    outputInfo: { gcsOutputDirectory: `gs://${bucket}/${folder}` },
    aggregationOutput: { dataset: request().dataset, aggregationResults },
  });
  expect(metadata.genericMetadata.partialFailures).toEqual([
    { code: 3, message: expect.stringContaining("2 of 4 rows failed") },
  ]);
  expect(lines(await read(bucket, `${folder}/aggregation_results.jsonl`))).toEqual(aggregationResults);

  const evaluations = lines(await read(bucket, `${folder}/evaluation_results.jsonl`));
  expect(evaluations.map(({ jsonInstance }) => jsonInstance)).toEqual(LINES);
  expect(evaluations[1].evaluationResults).toEqual([
    { exactMatchMetricValue: { score: 0 } },
    { rougeMetricValue: { score: 0.5 } },
    { rougeMetricValue: { score: 0.5 } },
  ]);
  expect(evaluations[2].evaluationResults[0]).toEqual({
    error: { code: 3, message: "missing_column: reference" },
  });
  for (const file of ["result.json", "summary.json"])
    expect(JSON.parse(await read(bucket, `${folder}/${file}`)).summary_metrics["rouge_1_2/mean"]).toBe(0.75);
});

test("judges give scores, choices and raw texts", async () => {
  const judge = () => '{"explanation":"So.","score":3,"choice":"B"}';
  const rows = ['{"response":"x","baseline_model_response":"y"}'];
  const { finish, read } = await withRows(rows, { EVALWEIR_JUDGE_MODEL: "custom:judge" }, { judge });
  const metricPromptTemplate = "{baseline_model_response} {response}";
  const metrics = [
    { llmBasedMetricSpec: { metricPromptTemplate }, aggregationMetrics: ["MEDIAN", "VARIANCE"] },
    { pairwiseMetricSpec: { metricPromptTemplate }, aggregationMetrics: ["MODE"] },
    { pointwiseMetricSpec: { metricPromptTemplate, customOutputFormatConfig: { returnRawOutput: true } } },
  ];
  const { response } = await finish(request({ metrics, autoraterConfig: { flipEnabled: false } }));
  expect(response.aggregationOutput.aggregationResults).toEqual([
    { aggregationMetric: "MEDIAN", pointwiseMetricResult: { score: 3 } },
    { aggregationMetric: "VARIANCE", pointwiseMetricResult: {} },
    { aggregationMetric: "MODE", pairwiseMetricResult: { pairwiseChoice: "CANDIDATE" } },
  ]);
  const folder = response.outputInfo.gcsOutputDirectory.replace("gs://results/", "");
  expect(lines(await read("results", `${folder}/evaluation_results.jsonl`))[0].evaluationResults).toEqual([
    { pointwiseMetricResult: { score: 3, explanation: "So." } },
    { pairwiseMetricResult: { pairwiseChoice: "CANDIDATE", explanation: expect.stringContaining("So.") } },
    { pointwiseMetricResult: { customOutput: { rawOutputs: { rawOutput: [judge()] } } } },
  ]);
});

test("operations start at each spelling of the path, and can be listed and cancelled", async () => {
  const { post, get, drain } = await withRows();
  const paths = [
    START,
    `/v1/${LOCATION}/:evaluateDataset`,
    `/v1beta1/${LOCATION}/evaluateDataset`,
    "/v1beta1:evaluateDataset",
  ];
  const names: string[] = [];
  for (const path of paths) {
    const { body } = await post(path, request({ location: LOCATION }));
    expect(Object.keys(body)).toEqual(["name", "metadata"]);
    names.push(body.name);
  }
  expect((await post(`/ui/${names[0]}:cancel`)).body).toEqual({});
  await drain();
  expect((await post(`/v1beta1/${names[0]}:wait`)).body).toMatchObject({ done: true, error: { code: 1 } });

  const first = (await get(`/v1beta1/${LOCATION}/operations?pageSize=3`)).body;
  const last = (await get(`/v1beta1/${LOCATION}/operations?pageSize=3&pageToken=${first.nextPageToken}`))
    .body;
  expect([...first.operations, ...last.operations].map(({ name }): string => name).sort()).toEqual(
    names.sort(),
  );
  expect(last).not.toHaveProperty("nextPageToken");
  expect((await get("/v1beta1/projects/other/locations/l/operations")).body.operations).toEqual([]);
  expect((await get(`/v1beta1/${LOCATION}/operations/none`)).status).toBe(404);
});

test("a dataset that does not suit the metrics ends the operation with the cause", async () => {
  const { finish } = await withRows(['{"response":"a"}']);
  const operation = await finish(request());
  expect(operation.error).toEqual({
    code: 3,
    message: expect.stringContaining("needs the column reference"),
  });
  expect(operation).not.toHaveProperty("response");
});

test.each([
  [403, request({ dataset: { gcsSource: { uris: "gs://secrets/rows.jsonl" } } })],
  [403, request({}, "gs://elsewhere/out")],
  [403, request({}, "gs://inbox/out")],
  [400, request({}, "gs://results/../out")],
  [400, request({ dataset: { gcsSource: { uris: ["/etc/hostname"] } } })],
  [404, request({ dataset: { gcsSource: { uris: ["gs://inbox/none.jsonl"] } } })],
  [400, request({ outputConfig: null })],
  [400, request({ metrics: [] })],
  [400, request({ metrics: [{ bleuSpec: { smooth: true } }] })],
  [400, request({ metrics: [{ bleuSpec: {}, aggregationMetrics: [11] }] })],
  [501, request({ dataset: { bigquerySource: { inputUri: "bq://p.d.t" } } })],
  [501, request({ metrics: [{ customCodeExecutionSpec: { evaluationFunction: "1" } }] })],
])("refuses with %d and starts nothing (case %#)", async (status, body) => {
  const { post, waiting } = await withRows();
  expect([(await post(START, body)).status, waiting]).toEqual([status, []]);
});

test("aggregations are those of NumPy, with the sample form of the variance", () => {
  const scores = Float64Array.of(1, 2, 2, 5, 5, 9);
  const expected = [4, 2, Math.sqrt(8.8), 8.8, 1, 9, 3.5, 7, 8, 8.8];
  expect(AGGREGATIONS.map((name) => figureOf(name, scores))).toEqual(
    expected.map((value) => expect.closeTo(value, 9)),
  );
  expect(figureOf("MINIMUM", Float64Array.of())).toBeNull();
  expect(
    [
      [0, 1],
      [0, 0, 1],
      [0.5, 1],
    ].map((each) => choiceMode(Float64Array.from(each))),
  ).toEqual(["TIE", "BASELINE", "TIE"]);
});
