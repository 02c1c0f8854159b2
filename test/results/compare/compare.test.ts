import { expect, test } from "vitest";
import { comparisonText } from "../../../cli/output/comparison-text.ts";
import { CorpusCounts } from "../../../shared/results/compare/corpus.ts";
import { compareRuns } from "../../../shared/runs/compare.ts";
import { addCorpusPair, newCorpusPairs } from "../../../shared/stats/bootstrap.ts";
import { results, scoring, times } from "../../support/results.ts";
import { sentencePairs } from "../../support/rows.ts";

const around = (center: number) => scoring(times(60, (i) => center + ((i * 7) % 5) / 100));

test("the verdict follows each metric's direction", async () => {
  const { metrics } = await results().compare([around(0.2), around(0.5)], { metrics: ["quality", "errors"] });
  expect(metrics.quality).toMatchObject({ verdict: "better", wins: 60, difference: expect.closeTo(0.3) });
  expect(metrics.errors).toMatchObject({ verdict: "worse", losses: 60, difference: expect.closeTo(0.3) });
});

test("misses on both sides of a target do not cancel", async () => {
  const repeats = (score: (i: number) => number) =>
    times(40, (i) => ({ prompt: `q${i >> 1}`, response: `${score(i)}` }));
  const runs = [repeats(() => 0), repeats((i) => (i % 2 ? 2 : -2))];
  const { metrics } = await results().compare(runs, { metrics: ["length"] });
  expect(metrics.length).toMatchObject({ difference: 2, verdict: "worse" });
});

test("an inconclusive verdict says what would settle it, and shows the largest changes", async () => {
  const { metrics } = await results().compare([
    scoring([0.5, 0.5, 0.5, 0.5, 0.5]),
    scoring([0.4, 0.1, 1, 0.9, "x"]),
  ]);
  const { changed, ...figures } = metrics.quality!;
  expect(figures).toMatchObject({ pairs: 4, verdict: "inconclusive", failed: { baseline: 0, candidate: 1 } });
  expect(figures.rows_to_settle).toBeGreaterThan(20);
  expect(changed.worse.map(({ id }) => id)).toEqual(["4", "1", "0"]);
  expect(changed.better[0]).toMatchObject({
    baseline: { score: 0.5 },
    candidate: { score: 1, response: "1" },
  });
});

test("a group column widens the interval", async () => {
  const talks = (gain: number) =>
    times(200, (id) => ({ id, talk: id % 5, response: `${id % 5 === 0 ? 0.5 + gain : 0.5}` }));
  const verdict = async (groupBy?: string) =>
    (await results().compare([talks(0), talks(0.3)], undefined, { groupBy })).metrics.quality!.verdict;
  expect([await verdict(), await verdict("talk")]).toEqual(["better", "inconclusive"]);
  await expect(verdict("tlak")).rejects.toMatchObject({ code: "missing_column" });
});

test("runs that cannot be told apart share a rank", async () => {
  const noisy = scoring(times(60, (i) => 0.525 + (i % 2 ? 0.2 : -0.2)));
  const { comparison } = await results().compare([around(0.2), around(0.5), noisy, around(0.9)]);
  const ranks = comparison.metrics.quality!.ranking.map(({ index, rank }) => [index, rank]);
  expect(ranks).toEqual([
    [3, 1],
    [2, 2],
    [1, 2],
    [0, 4],
  ]);
  expect(comparison.comparisons).toBe(3);
});

const places = ({ comparison }: any) =>
  comparison.metrics.quality.ranking.map(({ index, rank, unranked }: any) => [index, rank ?? unranked]);
const losing = (rows: object[], count: number) =>
  rows.map((row, i) => (i < count ? { ...row, response: "x" } : row));

test.each([
  [0.6, 36, "incomplete"],
  [0.6, 20, "incomplete"],
  [0.5, 59, "incomplete"],
  [0.5, 1, "inconclusive"],
  [0.9, 1, "better"],
  [0.1, 36, "worse"],
])("a candidate near %d that lost %d of 60 rows is %s", async (center, lost, verdict) => {
  const found = await results().compare([around(0.5), losing(around(center), lost)]);
  expect(found.metrics.quality).toMatchObject({ verdict, lost });
  expect(found.metrics.quality!.changed.worse[0]).toMatchObject({
    id: "0",
    candidate: { score: null, explanation: expect.stringContaining("not_a_number") },
  });
  expect(comparisonText(found.comparison)).toMatch(new RegExp(`${lost} rows? lost: ${verdict}`));
});

test.each([
  ["lost most rows", losing(around(0.9), 54), "rows lost"],
  ["has only a few", around(0.1).slice(0, 4), "too few pairs"],
])("a run that %s gets no rank", async (_, rows, reason) => {
  expect(places(await results().compare([around(0.2), rows, around(0.5)]))).toEqual([
    [2, 1],
    [0, 2],
    [1, reason],
  ]);
});

test("two runs with no row in common do not tie", async () => {
  const found = await results().compare([around(0.2), around(0.9).slice(0, 30), around(0.4).slice(30)]);
  expect(places(found).map(([, place]: any) => place)).toEqual(times(3, () => "too few pairs"));
});

test("metrics with other signatures are left out, with the reason", async () => {
  const { evaluate, runtime } = results();
  const run = async (...metrics: unknown[]) => (await evaluate(sentencePairs(5), { metrics })).run.id;
  const baseline = await run("bleu", "chrf");
  const changed = { metric: "bleu", tokenizer: "13a" };
  const ids = [baseline, await run(changed, "chrf", "rouge_1")];
  const [candidate] = (await compareRuns(runtime, ids)).candidates;
  expect(Object.keys(candidate!.metrics)).toEqual(["chrf"]);
  expect(candidate!.not_compared).toMatchObject([
    { metric: "bleu", reason: expect.stringContaining("tokenizer:unicode against tokenizer:13a") },
    { metric: "rouge_1", code: "missing_metric" },
  ]);
  await expect(compareRuns(runtime, ids, { gate: {} })).rejects.toMatchObject({ code: "not_comparable" });
  await expect(compareRuns(runtime, [baseline, await run(changed)])).rejects.toMatchObject({
    code: "no_common_metric",
  });
});

test("corpus scores are counted again as the run counted them, lists in CSV too", async () => {
  const { evaluate, runtime } = results();
  const csv = (cut: number) =>
    sentencePairs(50).reduce(
      (text, { id, response, reference }) =>
        `${text}${id},${response.slice(cut)},"[""${reference}"",""a weir""]"\n`,
      "id,response,reference\n",
    );
  const spec = { metrics: ["bleu", "chrf"] };
  const runs = [await evaluate(csv(0), spec, "a.csv"), await evaluate(csv(8), spec, "b.csv")];
  const { metrics } = (
    await compareRuns(
      runtime,
      runs.map(({ run }) => run.id),
    )
  ).candidates[0]!;
  for (const name of spec.metrics) {
    const [baseline, candidate] = runs.map(({ statistics }) => statistics[name].corpus);
    expect(metrics[name]!.corpus).toMatchObject({
      pairs: 50,
      baseline,
      candidate,
      verdict: "worse",
      sampled: false,
    });
  }
});

test("a sample of groups spreads over the bootstrap's blocks", () => {
  const cases = Int32Array.from({ length: 200_000 }, (_, at) => at);
  const ones = cases.map(() => 1);
  const pairing: any = { paired: cases.length, caseOf: [cases, cases], sizes: [ones, ones] };
  const counts = new CorpusCounts(pairing, new Map([["bleu", {} as any]]));
  const state = newCorpusPairs();
  for (const at of cases) if (counts.wants(0, at)) addCorpusPair(state, [1], [1], at);
  expect(state.pairs / 10_000).toBeCloseTo(1, 1);
  expect(state.blocks.filter(Boolean).length).toBeGreaterThan(2000);
});
