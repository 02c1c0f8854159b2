import { expect, test } from "vitest";
import { Row } from "../../../shared/dataset/rows/row.ts";
import type { Scored } from "../../../shared/metrics/metric.ts";
import { RowFailure } from "../../../shared/util/errors.ts";
import { type Call, cells, choose, createMetric, fenced, judgeRow } from "./harness.ts";

const metric = createMetric("pairwise_coherence");
const candidateIsFirst = ({ prompt }: Call) =>
  prompt.indexOf(cells.response) < prompt.indexOf(cells.baseline_model_response);
const answering = (baselineFirst: string, candidateFirst: string) => (call: Call) =>
  choose(candidateIsFirst(call) ? candidateFirst : baselineFirst);

function summaryOf(verdicts: Scored[]) {
  const counts = (verdicts[0]?.counts ?? []).map((_, at) =>
    verdicts.reduce((sum, row) => sum + row.counts![at]!, 0),
  );
  return metric.summarize!({ scored: verdicts.length, counts, categories: null }).summary;
}

test.each([
  ["B", "A", "CANDIDATE", 1, "CANDIDATE", "CANDIDATE"],
  ["A", "B", "BASELINE", 0, "BASELINE", "BASELINE"],
  ["A", "A", "TIE", 0.5, "BASELINE", "CANDIDATE"],
  ["B", "B", "TIE", 0.5, "CANDIDATE", "BASELINE"],
  ["b", "TIE", "TIE", 0.5, "CANDIDATE", "TIE"],
  ["SAME", "TIE", "TIE", 0.5, "TIE", "TIE"],
])(
  "%s, then %s with the candidate first, is %s",
  async (one, other, pairwise_choice, score, baseline_first, candidate_first) => {
    const verdict = await judgeRow(metric, answering(one, other));
    expect(verdict).toMatchObject({ score, details: { pairwise_choice, baseline_first, candidate_first } });
    expect(verdict.calls).toHaveLength(2);
  },
);

test.each([1, 2, 3, 4, 6, 32])(
  "with %d samples, a judge that always picks the first answer gives a tie",
  async (samples) => {
    const verdict = await judgeRow(createMetric("pairwise_fluency", { samples }), () => choose("A"));
    expect(summaryOf([verdict])).toMatchObject({ tie_rate: 1, position_consistency: 0 });
  },
);

test("only the choice decides, not a label in the explanation", async () => {
  const oneOrder = createMetric("pairwise_coherence", { flip: false, samples: 1 });
  const verdict = await judgeRow(oneOrder, () => choose("B", "A is longer but mistaken."));
  expect(verdict.details).toEqual({
    explanation: "[A = BASELINE, B = CANDIDATE] A is longer but mistaken.",
    pairwise_choice: "CANDIDATE",
    baseline_first: "CANDIDATE",
  });
  expect(summaryOf([verdict])).toMatchObject({ candidate_model_win_rate: 1, position_consistency: null });
});

test("a tie between the orders shows both explanations, each with its key", async () => {
  const { details } = await judgeRow(metric, () => choose("A", "A wins."));
  expect(details!.explanation).toBe(
    "[A = BASELINE, B = CANDIDATE] A wins.\n\n[A = CANDIDATE, B = BASELINE] A wins.",
  );
});

test("A is whatever stands first, under any variable names, and the judge is not told which is which", async () => {
  const options = {
    template: "{new} or {old}? Think of {new}.",
    candidate_variable: "new",
    baseline_variable: "old",
  };
  const row = { new: cells.response, old: cells.baseline_model_response };
  const { details, calls } = await judgeRow(createMetric("pairwise", options), answering("B", "A"), row);
  expect(details).toMatchObject({
    pairwise_choice: "CANDIDATE",
    explanation: "[A = CANDIDATE, B = BASELINE] Because.",
  });
  expect(calls.map(({ prompt }) => fenced(prompt, "response_a"))).toEqual([row.new, row.old]);
  for (const { prompt } of (await judgeRow(metric, () => choose("A"))).calls) {
    expect(prompt).not.toMatch(/baseline|candidate/i);
  }
});

test("with more samples each order has its own median", async () => {
  const script = (baselineFirst: string[], candidateFirst: string[]) => (call: Call) =>
    choose((candidateIsFirst(call) ? candidateFirst : baselineFirst)[call.sample]!);
  const six = await judgeRow(
    createMetric("pairwise_safety", { samples: 6 }),
    script(["A", "B", "B"], ["A", "A", "B"]),
  );
  expect([six.score, six.calls.length]).toEqual([1, 5]);
  const four = createMetric("pairwise_safety", { samples: 4 });
  expect(await judgeRow(four, script(["TIE", "B"], ["A", "A"]))).toMatchObject({ score: 1 });
  expect(await judgeRow(four, script(["A", "B"], ["A", "A"]))).toMatchObject({ score: 0.5 });
});

test.each([
  ["", "unreadable_reply"],
  [choose("C"), "out_of_range"],
  [new RowFailure("blocked", ""), "blocked"],
])("a failure in one order is no tie (%j)", async (answer, code) => {
  const verdict = judgeRow(metric, (call) => (candidateIsFirst(call) ? answer : choose("TIE")));
  await expect(verdict).rejects.toMatchObject({ code });
});

test("the summary has rates over scored rows; identical responses tie unasked", async () => {
  const same = await judgeRow(metric, () => choose("A"), {
    ...cells,
    baseline_model_response: cells.response,
  });
  expect(same.calls).toEqual([]);
  const judged = await Promise.all(
    ["BA", "BA", "AB", "AA"].map(([a, b]) => judgeRow(metric, answering(a!, b!))),
  );
  expect(summaryOf([...judged, same])).toEqual({
    candidate_model_win_rate: 0.4,
    baseline_model_win_rate: 0.2,
    tie_rate: 0.4,
    position_consistency: 0.75,
  });
  expect(Object.values(summaryOf([])!)).toEqual([null, null, null, null]);
});

test("raw output never swaps the responses", async () => {
  const raw = createMetric("pairwise", {
    template: "{baseline_model_response} {response}",
    raw_output: true,
    samples: 2,
  });
  const { details } = await judgeRow(raw, (call) => String(candidateIsFirst(call)));
  expect(details).toEqual({ raw_output: ["false", "false"] });
});

test("one call is planned for each order before there are responses", () => {
  expect(metric.plannedCalls!(new Row({ prompt: "?" }))).toMatchObject([{ times: 1 }, { times: 1 }]);
});

test.each([
  [{ template: "{response}" }, "needs both"],
  [{ criteria: { a: "b" }, rating_rubric: { 1: "Good." } }, "A, B and TIE"],
])("%j is refused", (options, message) => {
  expect(() => createMetric("pairwise", options)).toThrow(message);
});
