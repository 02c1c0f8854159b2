import { expect, test } from "vitest";
import { calibrate } from "../../../shared/results/calibrate/calibrate.ts";
import { results, times } from "../../support/results.ts";

async function calibrated(rows: [score: unknown, label: unknown][], metric = "rating", threshold?: number) {
  const dataset = rows.map(([score, human]) => ({ response: String(score), human }));
  return calibrate(await results().stored(dataset, { metrics: [metric] }), {
    metric,
    labels: "human",
    threshold,
  });
}

test("agreement is over the rows that have a label and a score", async () => {
  const found = await calibrated([
    [1, 1],
    [1, "1"],
    [5, 1],
    [5, " 5.0"],
    [3, ""],
    [3, "NaN"],
    [3, null],
    ["x", 5],
  ]);
  expect(found.rows).toEqual({ labelled: 4, unlabelled: 3, unscored: 1 });
  expect(found.agreement).toMatchObject({
    accuracy: 0.75,
    balanced_accuracy: expect.closeTo(5 / 6),
    kappa: 0.5,
    confusion: {
      labels: [1, 5],
      counts: [
        [2, 1],
        [0, 1],
      ],
    },
  });
});

test("pass or fail labels need a threshold on a scale of ratings", async () => {
  const rows: [number, unknown][] = [
    [5, true],
    [4, "Pass"],
    [2, "no"],
    [1, "yes"],
  ];
  expect((await calibrated(rows)).agreement).toBeNull();
  expect((await calibrated(rows, "errors")).agreement).toBeNull();
  expect((await calibrated(rows, "rating", 4)).agreement!.accuracy).toBe(0.75);
  expect((await calibrated(rows, "errors", 1)).agreement!.accuracy).toBe(0.5);
});

test("a few labels correct a lenient judge's mean", async () => {
  const truth = (i: number) => 1 + (i % 4);
  const { means } = await calibrated(times(400, (i) => [truth(i) + 1, i % 7 === 0 ? truth(i) : null]));
  expect(means.judge).toBe(3.5);
  expect(means.corrected!.mean).toBeCloseTo(2.5, 1);
  expect(means.corrected!.ci95[1]).toBeLessThan(3);
});

test("length bias is what the labels do not explain", async () => {
  const padded = (score: number, long: boolean) => `${score}.${"0".repeat(long ? 200 : 1)}`;
  const biased = await calibrated(
    times(60, (i) => [padded(1 + (i % 3) + (i % 2), i % 2 === 1), 1 + (i % 3)]),
  );
  expect(biased.length_bias!.ci95![0]).toBeGreaterThan(0.9);
  const fair = await calibrated(times(60, (i) => [padded(1 + (i % 3) + (i % 2), i % 3 === 2), 1 + (i % 3)]));
  expect(fair.length_bias!.judge).toBeGreaterThan(0.5);
  expect(fair.length_bias!.bias).toBeCloseTo(0);
});

test("a label that cannot be read, or none at all, is refused", async () => {
  await expect(
    calibrated([
      [1, 1],
      [1, "good"],
    ]),
  ).rejects.toThrow('row 2 has the label "good"');
  await expect(calibrated([[1, null]])).rejects.toMatchObject({ code: "no_labels" });
});

test("repeats of a case narrow no interval", async () => {
  const intervals = async (repeats: number) => {
    const rows = times(40 * repeats, (i) => i % 40).map((id) => ({
      id,
      response: String(id % 2),
      human: id < 20 ? Number(id % 2 === 1 && id % 3 > 0) : null,
    }));
    const { agreement, means } = await calibrate(await results().stored(rows), {
      metric: "quality",
      labels: "human",
    });
    return [...agreement!.accuracy_ci95!, ...means.corrected!.ci95];
  };
  expect(await intervals(10)).toEqual((await intervals(1)).map((end) => expect.closeTo(end, 2)));
});
