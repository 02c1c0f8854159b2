import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { MAX_INSTANCES } from "../../shared/vertex/evaluate-instances.ts";
import { INSTANCES, LOCATION, vertex } from "./client.ts";

const pair = (prediction: string, reference: string) => ({ prediction, reference });
const call = (name: string, parameters: object) =>
  JSON.stringify({ tool_calls: [{ name, arguments: parameters }] });
const steps = (...inputs: string[]) => ({
  toolCalls: inputs.map((toolInput) => ({ toolName: "t", toolInput })),
});
const THIRD = pair(call("f", { a: 1, b: 0 }), call("f", { a: 1, b: 2, c: 3 }));
const TWO_OF_ONE = { predictedTrajectory: steps('{"a": 1}', "{}"), referenceTrajectory: steps('{"a":1.0}') };

test.each([
  ["exactMatch", {}, pair("", ""), 1],
  ["exactMatch", {}, pair("a", "A"), 0],
  ["bleu", {}, pair("I'm good", "I am good"), 0.189959],
  ["bleu", {}, pair("Paris", "Paris"), 0],
  ["bleu", { useEffectiveOrder: true }, pair("Paris", "Paris"), 1],
  ["bleu", { use_effective_order: null }, pair("Paris", "Paris"), 0],
  ["rouge", {}, pair("c d\na b", "a b\nc d"), 1],
  ["rouge", { rouge_type: "rougel" }, pair("c d\na b", "a b\nc d"), 0.5],
  ["rouge", { rougeType: "rouge1", useStemmer: true }, pair("running", "runs"), 1],
  ["rouge", {}, pair("河水", "河水"), 1],
  ["rouge", { tokenizer: "ascii" }, pair("河水", "河水"), 0],
  ["toolCallValid", {}, pair("prose", THIRD.reference), 0],
  ["toolNameMatch", {}, THIRD, 1],
  ["toolParameterKeyMatch", {}, THIRD, 2 / 3],
  ["toolParameterKvMatch", { useStrictStringMatch: true }, THIRD, 1 / 3],
  ["toolParameterKvMatch", { round: true }, THIRD, 0.33],
  ["trajectoryExactMatch", {}, TWO_OF_ONE, 0],
  ["trajectoryInOrderMatch", {}, TWO_OF_ONE, 1],
  ["trajectoryAnyOrderMatch", {}, TWO_OF_ONE, 1],
  ["trajectoryPrecision", {}, TWO_OF_ONE, 0.5],
  ["trajectoryRecall", {}, { referenceTrajectory: steps("{}") }, 0],
  [
    "trajectorySingleToolUse",
    { toolName: "t" },
    { predicted_trajectory: { tool_calls: [{ tool_name: "t" }] } },
    1,
  ],
])("%s %j scores %j as %d", async (name, metricSpec, instance, score) => {
  const { body } = await vertex().evaluate({ [`${name}Input`]: { metricSpec, instances: [instance] } });
  expect(body).toEqual({
    [`${name}Results`]: { [`${name}MetricValues`]: [{ score: expect.closeTo(score, 5) }] },
  });
});

test.each([
  `${INSTANCES}?%24alt=json%3Benum-encoding%3Dint`,
  `/v1beta1/${LOCATION}:evaluateInstances`,
  `/v1beta1/${LOCATION}/:evaluateInstances`,
  "/v1beta1:evaluateInstances",
])("answers at %s, in order, and without the store", async (path) => {
  const { post, runtime } = vertex();
  const touched = (["get", "getMany", "query", "commit"] as const).map((name) =>
    vi.spyOn(runtime.store, name),
  );
  const body = `{"location": "${LOCATION}", "autorater_config": null, "bleuInput": null, "exact_match_input": {
    "instances": [{"prediction": "a,]", "reference": "a]",}, {"prediction": "\\",}", "reference": "\\",}"},],},}`;
  expect((await post(path, body)).body.exactMatchResults.exactMatchMetricValues).toEqual([
    { score: 0 },
    { score: 1 },
  ]);
  for (const spy of touched) expect(spy).not.toHaveBeenCalled();
});

test("a row that is not applicable has no score", async () => {
  const instances = [pair(THIRD.prediction, '{"content": "Hello.", "tool_calls": []}'), THIRD];
  const { body } = await vertex().evaluate({ toolNameMatchInput: { instances } });
  expect(body.toolNameMatchResults.toolNameMatchMetricValues).toEqual([{}, { score: 1 }]);
});

const one = [pair("a", "a")];
const code = { evaluationFunction: "def evaluate(instance): return 1" };

test.each([
  [400, "not valid JSON", "{"],
  [400, "must be an object", "[]"],
  [400, "nested", `{"a":${"[".repeat(100_000)}`],
  [400, "exactly one", {}],
  [400, "exactly one", { bleuInput: { instances: one }, rougeInput: { instances: one } }],
  [400, "1 to 10000", { bleuInput: {} }],
  [400, "1 to 10000", { bleuInput: { instances: Array(MAX_INSTANCES + 1).fill({}) } }],
  [
    400,
    "instances[1]: missing_column: reference",
    { bleuInput: { instances: [...one, { prediction: "a" }] } },
  ],
  [400, "instances[0].prediction must be a string", { bleuInput: { instances: [{ prediction: 1 }] } }],
  [400, "unreadable_reference", { toolNameMatchInput: { instances: [pair(THIRD.prediction, "{")] } }],
  [400, 'did you mean "use_stemmer"', { rougeInput: { metricSpec: { useStemer: true }, instances: one } }],
  [400, "rouge1 to rouge9", { rougeInput: { metricSpec: { rougeType: "rougeW" }, instances: one } }],
  [400, "METRICX_24_REF", { metricxInput: { metricSpec: { version: 9 }, instance: one[0] } }],
  [
    400,
    "evalweir prepare comet",
    { cometInput: { metricSpec: { version: 2 }, instance: { ...one[0], source: "a" } } },
  ],
  [501, "constructorInput", { constructorInput: {} }],
  [501, "never runs code", { metrics: [{ customCodeExecutionSpec: code }] }],
  [501, "never runs code", { metrics: [{ llmBasedMetricSpec: { resultParserConfig: code } }] }],
  [501, "gecko", { metrics: [{ predefinedMetricSpec: { metricSpecName: "gecko_text2image_v1" } }] }],
])("refuses with %d: %s", async (status, words, request) => {
  const { body, ...reply } = await vertex({ EVALWEIR_MODELS: "gs://models" }).evaluate(request);
  expect([reply.status, body.error.code]).toEqual([status, status]);
  expect(body.error.message).toContain(words);
});

test("a body in another encoding is refused, and one with a byte-order mark is read", async () => {
  const body = JSON.stringify({ exactMatchInput: { instances: [{ prediction: "é", reference: "è" }] } });
  const { evaluate } = vertex();
  expect((await evaluate(Buffer.from(body, "latin1"))).body.error.message).toContain("not UTF-8");
  expect((await evaluate(`\ufeff${body}`)).body.exactMatchResults.exactMatchMetricValues).toEqual([
    { score: 0 },
  ]);
});

test("the rest of Vertex AI is unimplemented", async () => {
  const { body } = await vertex().get(`/v1/${LOCATION}/endpoints`);
  expect(body.error).toMatchObject({ code: 501, status: "UNIMPLEMENTED" });
});

test("no body gets a status that clients retry", async () => {
  const { post } = vertex();
  const keys =
    `bleuInput rougeInput trajectoryRecallInput pointwiseMetricInput pairwiseMetricInput fluencyInput
    metricSpec instance instances jsonInstance contentMapInstance values contents parts text metrics bleuSpec
    llmBasedMetricSpec metricPromptTemplate autoraterConfig generationConfig predictedTrajectory toolCalls prompt
    response otherData rubricGroups name metric model __proto__`.split(/\s+/);
  const value = fc.letrec((tie) => ({
    any: fc.oneof(
      { depthSize: "large" },
      fc.constantFrom(null, 1, "{response}", true),
      fc.array(tie("any"), { maxLength: 2 }),
      tie("object"),
    ),
    object: fc.dictionary(fc.constantFrom(...keys), tie("any"), { minKeys: 1, maxKeys: 4 }),
  })).object;
  const paths = fc.constantFrom("evaluateInstances", "evaluateDataset", "generateInstanceRubrics");
  await fc.assert(
    fc.asyncProperty(paths, value, async (method, body) => {
      expect([200, 400, 501]).toContain((await post(`/v1/${LOCATION}:${method}`, body)).status);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
