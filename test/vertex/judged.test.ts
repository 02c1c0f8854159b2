import { expect, onTestFinished, test, vi } from "vitest";
import { MODEL_COLLECTIONS } from "../../shared/models/store.ts";
import { FIXED_JUDGES } from "../../shared/vertex/fixed-judges.ts";
import { MAX_WAITING } from "../../shared/vertex/sessions.ts";
import { type ModelServerOptions, startModelServer } from "../fakes/model-server.ts";
import { hashingJudge } from "../fakes/hashing-judge.ts";
import { LOCATION, vertex } from "./client.ts";

async function judged(options: ModelServerOptions = {}, env = {}) {
  const server = await startModelServer(options);
  onTestFinished(() => server.close());
  return { ...vertex({ ...server.env, ...env }), calls: server.calls };
}

const pointwise = (jsonInstance = '{"response": "Hi"}', metricSpec = {}, autoraterConfig = {}) => ({
  pointwiseMetricInput: {
    metricSpec: { metricPromptTemplate: "Rate {response}", ...metricSpec },
    instance: { jsonInstance },
  },
  autoraterConfig: { samplingCount: 1, ...autoraterConfig },
});
const contents = (...texts: string[]) => ({ contents: texts.map((text) => ({ parts: [{ text }] })) });

test("a pointwise request reaches the judge that it names, and is then cached", async () => {
  const { evaluate, calls } = await judged({ reply: () => '{"explanation":"Poor.","score":-0.5}' });
  const request = pointwise(
    '{"id": 9007199254740993,\n "context": NaN, "my_Key": ["a", "b"], "response": "{id} NaN"}',
    { metricPromptTemplate: "{id} {context} {my_Key} {response}", systemInstruction: "Be strict." },
    {
      autoraterModel: `${LOCATION}/publishers/google/models/my-judge`,
      generationConfig: { maxOutputTokens: 99, thinkingConfig: { thinkingLevel: 1 } },
    },
  );
  for (let tries = 0; tries < 2; tries++)
    expect((await evaluate(request)).body).toEqual({
      pointwiseMetricResult: { score: -0.5, explanation: "Poor." },
    });
  expect(calls).toMatchObject([
    { model: "my-judge", system: "Be strict.", body: { generationConfig: { maxOutputTokens: 99 } } },
  ]);
  for (const text of ["9007199254740993", "[2] b", "{id} NaN"]) expect(calls[0]!.prompt).toContain(text);
});

test.each(['{"response": NaN}', "{}", "[1]", "{", '{"response": "a"}\n{"response": "b"}'])(
  "no judge is asked about %j",
  async (jsonInstance) => {
    const { evaluate, calls } = await judged();
    expect([(await evaluate(pointwise(jsonInstance))).status, calls]).toEqual([400, []]);
  },
);

test("raw output has one text for each sample, and no score", async () => {
  const { evaluate, calls } = await judged({ reply: () => "Verdict: yes" });
  const spec = { customOutputFormatConfig: { returnRawOutput: true } };
  const { body } = await evaluate(pointwise(undefined, spec, { samplingCount: 2 }));
  expect(body.pointwiseMetricResult).toEqual({
    customOutput: { rawOutputs: { rawOutput: ["Verdict: yes", "Verdict: yes"] } },
  });
  expect(calls[0]!.prompt).not.toContain("JSON");
});

test.each([
  ["{baseline_model_response} {response}", {}, "TIE"],
  ["{baseline_model_response} {response}", { flipEnabled: false }, "BASELINE"],
  ["{new} {old}", { flipEnabled: false }, "CANDIDATE"],
])(
  "a judge that always prefers the first of %s with %j gives %s",
  async (template, autoraterConfig, choice) => {
    const { evaluate } = await judged({ reply: () => '{"explanation":"First.","choice":"A"}' });
    const metricSpec = {
      metricPromptTemplate: template,
      candidateResponseFieldName: "new",
      baselineResponseFieldName: "old",
    };
    const jsonInstance = JSON.stringify({ response: "x", baseline_model_response: "y", new: "x", old: "y" });
    const { body } = await evaluate({
      pairwiseMetricInput: { metricSpec, instance: { jsonInstance } },
      autoraterConfig,
    });
    expect(body.pairwiseMetricResult).toEqual({
      pairwiseChoice: choice,
      explanation: expect.stringContaining("First."),
    });
  },
);

test("a content map is read if it is text, and refused if it holds a file", async () => {
  const { evaluate, calls } = await judged();
  const withContent = (response: object) => ({
    pointwiseMetricInput: {
      metricSpec: { metricPromptTemplate: "{response}" },
      instance: { contentMapInstance: { values: { response } } },
    },
  });
  expect(
    (await evaluate(withContent({ contents: [{ parts: [{ file_data: { fileUri: "gs://b/c.png" } }] }] })))
      .status,
  ).toBe(501);
  expect((await evaluate(withContent(contents("A heron")))).body.pointwiseMetricResult.score).toBe(4);
  expect(calls[0]!.prompt).toContain("A heron");
});

test.each([...Object.keys(FIXED_JUDGES), "pairwiseSummarizationQuality", "pairwiseQuestionAnsweringQuality"])(
  "%s shows the judge the reference only when asked to",
  async (name) => {
    const { evaluate, calls } = await judged({ reply: hashingJudge });
    const instance = {
      prediction: "NEW",
      baselinePrediction: "OLD",
      instruction: "ASK",
      context: "TEXT",
      reference: "GOLD",
    };
    const { body } = await evaluate({ [`${name}Input`]: { metricSpec: { version: 1 }, instance } });
    const verdict = name.startsWith("pairwise")
      ? { pairwiseChoice: expect.any(String) }
      : { score: expect.any(Number) };
    expect(body).toEqual({ [`${name}Result`]: { ...verdict, explanation: expect.any(String) } });
    expect(calls[0]!.prompt).toContain("NEW");
    expect(calls[0]!.prompt).not.toContain("GOLD");

    await evaluate({ [`${name}Input`]: { metricSpec: { useReference: true }, instance } });
    expect(calls.at(-1)!.prompt.includes("GOLD")).toBe(/summarization|question/i.test(name));
  },
);

test("the metrics form gives each metric its result or its error", async () => {
  const { evaluate, calls } = await judged({ reply: hashingJudge });
  const rubrics = [{ content: { property: { description: "Is it brief?" } } }];
  const { body } = await evaluate({
    metrics: [
      { computation_based_metric_spec: { type: 2, parameters: { use_effective_order: true } } },
      {
        llm_based_metric_spec: {
          metric_prompt_template: "{topic} {response}",
          judge_autorater_config: { sampling_count: 1 },
        },
      },
      { llmBasedMetricSpec: { metricPromptTemplate: "{absent}" } },
      {
        predefinedMetricSpec: { metricSpecName: "multi_turn_general_quality_v2", metricSpecParameters: null },
      },
    ],
    instance: {
      prompt: { contents: contents("Earlier turn", "Latest turn") },
      response: { contents: contents("Paris") },
      reference: { text: "Paris" },
      otherData: { map_instance: { topic: { text: "Capitals" } } },
      rubricGroups: { mine: { rubrics } },
    },
  });
  expect(body.metricResults).toMatchObject([
    { score: 1 },
    { score: expect.any(Number), explanation: "Because." },
    { error: { code: 3, message: expect.stringContaining("absent") } },
    {
      rubricVerdicts: [{ evaluatedRubric: rubrics[0], verdict: expect.any(Boolean), reasoning: "Because." }],
    },
  ]);
  expect(body.metricResults[2]).not.toHaveProperty("score");
  expect(calls.filter(({ prompt }) => prompt.includes("Capitals"))).toHaveLength(1);
  expect(calls.find(({ prompt }) => prompt.includes("Is it brief?"))!.prompt).toMatch(
    /History[^]*Earlier turn[^]*Prompt[^]*Latest turn/,
  );
});

test("generated rubrics are those that the rubric metric uses", async () => {
  const { post, evaluate, calls } = await judged({ reply: hashingJudge });
  const { body } = await post(`/v1beta1/${LOCATION}/:generateInstanceRubrics`, contents("Why?"));
  const jsonInstance = '{"prompt": "Why?", "response": "Because."}';
  const marked = await evaluate({ rubricBasedInstructionFollowingInput: { instance: { jsonInstance } } });
  expect(marked.body.rubricBasedInstructionFollowingResult.rubricCritiqueResults).toEqual(
    body.generatedRubrics.map(({ content }: any) => ({
      rubric: content.property.description,
      verdict: expect.any(Boolean),
    })),
  );
  expect(calls.filter(({ responseSchema }) => responseSchema.properties.rubrics)).toHaveLength(1);
});

test("a model's name is decoded", async () => {
  const { post, calls } = await judged({ reply: () => "An answer." });
  const generate = (name: string) =>
    post(`/v1/${LOCATION}/publishers/google/models/${name}:generateContent`, contents("Why?"));
  expect([(await generate("openai%3Asmall")).status, (await generate("a%zz")).status]).toEqual([200, 400]);
  expect(calls).toMatchObject([{ api: "openai", model: "small" }]);
});

test("one client's rejected settings do not fail the requests of another", async () => {
  const { post } = await judged({
    reply: ({ body }) => (body.generationConfig.seed ? { status: 400 } : { text: "Fine.", latencyMs: 20 }),
  });
  const generate = (seed: number) =>
    post(`/v1/${LOCATION}/publishers/google/models/m:generateContent`, {
      ...contents("Why?"),
      generationConfig: { seed },
    });
  const seeds = [1, 1, 1, 1, ...Array(40).fill(0)];
  const replies = await Promise.all(seeds.map(generate));
  expect(replies.map(({ status }) => status)).toEqual(seeds.map((seed) => (seed ? 400 : 200)));
});

test("a model under test is asked every time", async () => {
  const { post, calls } = await judged({ reply: () => "An answer." });
  const generate = () => post(`/v1/${LOCATION}/publishers/google/models/m:generateContent`, contents("Why?"));
  const replies = [...(await Promise.all([generate(), generate()])), await generate()];
  expect(replies[0]!.body.candidates[0].content.parts).toEqual([{ text: "An answer." }]);
  expect(calls.map(({ model, prompt }) => [model, prompt])).toEqual(Array(3).fill(["m", "Why?"]));
});

test.each([
  ["a server error", { status: 500 }, 503],
  ["prose", { text: "Fine, I think." }, 400],
  ["a blocked reply", { blocked: true }, 400],
  ["a rejected key", { status: 401 }, 400],
  ["an unknown model", { status: 404 }, 400],
])("%s from the judge is never a score, and does not outlast its cause", async (_, answer, status) => {
  const reply = vi.fn((): any => answer);
  const { evaluate } = await judged({ reply });
  expect(await evaluate(pointwise())).toMatchObject({ status, body: { error: { code: status } } });
  const metrics = [{ llmBasedMetricSpec: { metricPromptTemplate: "{response}" } }];
  const { body } = await evaluate({ metrics, instance: { response: { text: "Hi" } } });
  expect(body.error?.code === 503).toBe(status === 503);
  expect(body.error ?? body.metricResults[0].error).toBeDefined();

  reply.mockReturnValue('{"explanation":"Fine.","score":2}');
  expect((await evaluate(pointwise())).body.pointwiseMetricResult.score).toBe(2);
});

test("one request's unknown judge does not fail its neighbour", async () => {
  const { evaluate } = await judged({
    reply: ({ model }) =>
      model === "typo" ? { status: 404 } : { text: '{"explanation":"","score":3}', latencyMs: 30 },
  });
  const replies = await Promise.all([
    evaluate(pointwise()),
    evaluate(pointwise(undefined, {}, { autoraterModel: "typo" })),
  ]);
  expect(replies.map(({ status }) => status)).toEqual([200, 400]);
});

test("the daily budget stops judged requests with a status that no client retries", async () => {
  const { evaluate, calls } = await judged({}, { EVALWEIR_DAILY_BUDGET_USD: "0" });
  const { status, body } = await evaluate(pointwise());
  expect([status, calls]).toEqual([400, []]);
  expect(body.error.message).toContain("EVALWEIR_DAILY_BUDGET_USD");
});

test("requests that overlap share one session, and too many are told to come back", async () => {
  const answer = Promise.withResolvers<string>();
  const { evaluate, runtime } = vertex(
    { EVALWEIR_JUDGE_MODEL: "custom:slow" },
    { slow: () => answer.promise },
  );
  const replies = Array.from({ length: MAX_WAITING + 1 }, () => evaluate(pointwise()));
  expect((await Promise.race(replies)).status).toBe(503);
  answer.resolve('{"explanation":"","score":1}');
  expect((await Promise.all(replies)).filter(({ status }) => status === 200)).toHaveLength(MAX_WAITING);
  expect(await runtime.store.query(MODEL_COLLECTIONS.usage, { limit: 10 })).toHaveLength(1);
});

test("a v1beta1 client is told to retry before its own minute is up, and the retry costs no second call", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const [asked, answer] = [Promise.withResolvers<void>(), Promise.withResolvers<string>()];
  const slow = vi.fn(() => (asked.resolve(), answer.promise));
  const { post } = vertex({ EVALWEIR_JUDGE_MODEL: "custom:slow" }, { slow });
  const ask = () => post(`/v1beta1/${LOCATION}:evaluateInstances`, pointwise());
  const first = ask();
  await asked.promise;
  await vi.advanceTimersByTimeAsync(59_000);
  expect((await first).status).toBe(503);

  const second = ask();
  await vi.advanceTimersByTimeAsync(10);
  answer.resolve('{"explanation":"","score":1}');
  expect((await second).status).toBe(200);
  expect(slow).toHaveBeenCalledOnce();
});

test("a blank raw output is an error, since the SDK would score it 0", async () => {
  const { evaluate } = await judged({ reply: () => "\n" });
  const { status, body } = await evaluate(
    pointwise(undefined, { customOutputFormatConfig: { returnRawOutput: true } }),
  );
  expect([status, body.error.message]).toEqual([400, expect.stringContaining("unreadable_reply")]);
});

test("a bad samplingCount is refused under that name", async () => {
  const { evaluate } = await judged();
  const { body } = await evaluate(pointwise(undefined, {}, { samplingCount: 33 }));
  expect(body.error.message).toContain("autoraterConfig.samplingCount");
});

test("embedding similarity has an input, and its model's refusal does not stop a judge", async () => {
  const { evaluate } = await judged({
    embed: (text) => (text === "a" ? [3, 4] : [1, 0]),
    reply: ({ model }) =>
      model === "gemini-embedding-001"
        ? { status: 404 }
        : { text: '{"explanation":"","score":1}', latencyMs: 20 },
  });
  const instances = [{ prediction: "a", reference: "b" }];
  const embed = (metricSpec: object) => evaluate({ embeddingSimilarityInput: { metricSpec, instances } });
  expect((await embed({ model: "openai:small" })).body).toEqual({
    embeddingSimilarityResults: { embeddingSimilarityMetricValues: [{ score: 0.6 }] },
  });
  const answers = await Promise.all([embed({}), evaluate(pointwise())]);
  expect(answers.map(({ status }) => status)).toEqual([400, 200]);
});

test("agent data is judged as one conversation, without the client's empty prompt and response", async () => {
  const { evaluate, calls } = await judged({ reply: () => '{"score": 1}' });
  const events = [
    { author: "user", content: { parts: [{ text: "Level?" }] } },
    { author: "bot", content: { parts: [{ functionCall: { name: "level", args: { pool_id: 2 } } }] } },
    { author: "bot", stateDelta: { asked: true } },
    {
      author: "bot",
      content: { role: "user", parts: [{ functionResponse: { name: "level", response: { m: 4 } } }] },
    },
    { author: "bot", content: { parts: [{ text: "Four metres." }] } },
  ];
  const agentEvalData = { agents: { bot: { instruction: "Help." } }, turns: [{ events }] };
  const ask = async (metricSpecName: string, instance: object) => {
    const metrics = [{ predefinedMetricSpec: { metricSpecName } }];
    return (await evaluate({ metrics, instance, autoraterConfig: { samplingCount: 1 } })).body;
  };
  const placeholders = { prompt: { contents: contents() }, response: { contents: contents("") } };
  for (const name of ["multi_turn_task_success_v2", "hallucination_v3"]) {
    expect(await ask(name, { ...placeholders, agentEvalData })).toEqual({ metricResults: [{ score: 1 }] });
    for (const text of ["Help.", 'level: {"pool_id":2}', 'level returns: {"m":4}', "Four metres."])
      expect(calls.at(-1)!.prompt).toContain(text);
  }
  await ask("multi_turn_task_success_v2", {
    prompt: { contents: contents("Earlier.", "Level?") },
    agentEvalData,
  });
  expect(calls.at(-1)!.prompt).toMatch(/Earlier\..*Level\?.*Four metres/s);
  expect((await ask("multi_turn_task_success_v2", placeholders)).metricResults[0].error).toBeDefined();
});
