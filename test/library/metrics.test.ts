import { expect, test } from "vitest";
import { toSpecAndSettings } from "../../shared/library/arguments.ts";
import {
  Comet,
  CustomMetric,
  MetricPromptTemplateExamples as Examples,
  MetricX,
  PairwiseMetric,
  PairwiseMetricPromptTemplate,
  PointwiseMetric,
  PointwiseMetricPromptTemplate,
  Rouge,
  TrajectorySingleToolUse,
} from "../../shared/library/index.ts";
import { planOf } from "../../shared/scoring/plan.ts";
import { answers, codes, column, library, rating, UNSET } from "./support.ts";

function planned(metric: any) {
  const { spec, settings } = toSpecAndSettings({ metrics: [metric], env: UNSET });
  return planOf(spec, settings).metrics[0]!;
}

test("each example is the prebuilt metric of that name, with its prompt", () => {
  const examples = [...Object.values(Examples.Pointwise), ...Object.values(Examples.Pairwise)].map(planned);
  expect(examples.map(({ name }) => name).sort()).toEqual(Examples.listExampleMetricNames().sort());
  expect(examples).toHaveLength(22);
  for (const { name, signature } of examples) {
    expect(signature).toBe(planned(name).signature);
    expect(Examples.getPromptTemplate(name)).toBe(planned(name).metric.template);
  }
  expect(() => Examples.getPromptTemplate("fluensy")).toThrow('did you mean "fluency"');
});

test("a prebuilt prompt keeps its scale under another name", async () => {
  const { evaluate } = await library({ reply: () => rating(9) });
  const metricPromptTemplate = Examples.getPromptTemplate("fluency");
  const metrics = [
    new PointwiseMetric({ metric: "same", metricPromptTemplate }),
    new PointwiseMetric({ metric: "wider", metricPromptTemplate, scale: [0, 10] }),
  ];
  const result = await evaluate({ dataset: answers("Because."), metrics });
  expect(codes(result, "same")).toEqual(["out_of_range"]);
  expect(result.summaryMetrics["wider/mean"]).toBe(9);
});

test("a template object prints the prompt that its metric uses", () => {
  const parts = { criteria: { wit: "Amuses." }, inputVariables: ["prompt"], fewShotExamples: ["A pun: 1"] };
  const one = new PointwiseMetricPromptTemplate({ ...parts, ratingRubric: { "1": "Yes.", "-1": "No." } });
  const two = new PairwiseMetricPromptTemplate({
    ...parts,
    ratingRubric: { A: "A.", SAME: "Both.", B: "B." },
  });
  expect(planned(new PointwiseMetric({ metric: "wit", metricPromptTemplate: one })).metric).toMatchObject({
    template: String(one),
    range: [-1, 1],
    inputs: ["prompt", "response"],
  });
  expect(planned(new PairwiseMetric({ metric: "wit", metricPromptTemplate: two })).metric.template).toBe(
    String(two),
  );
  expect(String(two)).toContain("A pun: 1");
});

test.each([
  [
    new Rouge({ rougeType: "rouge3", useStemmer: true }),
    { metric: "rouge", rouge_type: "rouge3", use_stemmer: true },
  ],
  [new Comet({ sourceLanguage: "de" }), { metric: "comet" }],
  [new MetricX({ version: "METRICX_24_SRC" }), { metric: "metricx", version: "METRICX_24_SRC" }],
  [
    new TrajectorySingleToolUse({ toolName: "pay" }),
    { metric: "trajectory_single_tool_use", tool_name: "pay" },
  ],
])("%o is the same metric as its entry in a spec", (instance, entry) => {
  expect(planned(instance)).toMatchObject({ name: entry.metric, signature: planned(entry).signature });
});

test("a custom metric gives its score by name, as `score` or bare", async () => {
  const { evaluate } = await library();
  const returns = [{ size: 1, note: "named" }, { score: 2 }, 3, null, { other: 4 }];
  const size = new CustomMetric({ name: "size", metricFunction: async ({ id }) => returns[id]! });
  const result = await evaluate({ dataset: { id: [0, 1, 2, 3, 4] }, metrics: [size] });
  expect(column(result, "size/score")).toEqual([1, 2, 3, null, null]);
  expect(result.metricsTable[0]).toEqual({ id: 0, "size/score": 1, "size/note": "named" });
  expect(result.statistics.size).toMatchObject({ not_applicable: 1, failures: { not_a_number: 1 } });
});

test("a custom metric's signature follows the user's function", () => {
  const signatureOf = (metricFunction: () => number) =>
    planned(new CustomMetric({ name: "mine", metricFunction })).signature;
  expect(signatureOf(() => 1)).toBe(signatureOf(() => 1));
  expect(signatureOf(() => 1)).not.toBe(signatureOf(() => 2));
});

test("a custom metric keeps to its own time limit", async () => {
  const { evaluate } = await library();
  const slow = new CustomMetric({
    name: "slow",
    timeoutSeconds: 0.01,
    metricFunction: () => new Promise(() => {}),
  });
  expect(codes(await evaluate({ dataset: answers("a"), metrics: [slow] }), "slow")).toEqual(["timed_out"]);
});

test("a custom metric refuses a misspelt option", () => {
  const options = { name: "c", metricFunction: () => 7, rnage: [0, 1] };
  expect(() => new CustomMetric(options)).toThrow('no option "rnage"');
});

test.each(["{réponse}", "{my column?}", "{ prompt }"])(
  "%s in a template is not passed off as text",
  async (variable) => {
    const { evaluate } = await library();
    const dataset = [{ question: "q", prompt: "p", réponse: "r", "my column": "c", reference: "r" }];
    const template = `{question} ${variable}`;
    const generated = await evaluate({
      dataset,
      promptTemplate: template,
      model: () => "r",
      metrics: ["bleu"],
    });
    const judged = await evaluate({
      dataset,
      metrics: [{ metric: "pointwise", template, model: "custom:model" }],
      model: () => '{"explanation":"","score":1}',
    });
    expect([codes(generated, "bleu"), codes(judged, "pointwise")]).toEqual([
      ["bad_template"],
      ["bad_template"],
    ]);
  },
);

test("a column with any name reaches a template once it is mapped", async () => {
  const { evaluate } = await library();
  const { metricsTable } = await evaluate({
    dataset: [{ "my column": "c", reference: "c {other text}" }],
    metricColumnMapping: { mine: "my column" },
    promptTemplate: "{mine} {other text}",
    model: (prompt) => prompt,
    metrics: ["exact_match"],
  });
  expect(metricsTable[0]!["exact_match/score"]).toBe(1);
});

test("an agent that reports no trajectory is not scored on the dataset's", async () => {
  const { evaluate } = await library();
  const steps = [{ tool_name: "open", tool_input: {} }];
  const dataset = [{ prompt: "p", predicted_trajectory: steps, reference_trajectory: steps }];
  const result = await evaluate({ dataset, model: () => "Done.", metrics: ["trajectory_exact_match"] });
  expect(codes(result, "trajectory_exact_match")).toEqual(["missing_column"]);
});
