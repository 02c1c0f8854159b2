import { expect, test } from "vitest";
import { agreementOf } from "../../shared/stats/agreement.ts";
import { addPoint, newJoint, pearson, pearsonInterval, spearman } from "../../shared/stats/correlation.ts";

const TRUTH = [1, 2, 3, 4, 5, 5, 4, 3, 2, 1, 3, 3, 4, 5, 5, 2].toReversed();
const JUDGED = [1, 3, 3, 5, 5, 4, 4, 2, 2, 2, 3, 4, 4, 5, 3, 1].toReversed();
const near = (value: number) => expect.closeTo(value, 5);

const agreement = (labels: number[], scores: number[]) =>
  agreementOf(labels.map((label, i) => ({ label, score: scores[i]! })));

test("ratings agree with scikit-learn", () => {
  expect(agreement(TRUTH, JUDGED)).toEqual({
    accuracy: 0.5,
    balancedAccuracy: near(0.5),
    kappa: near(0.369458),
    quadraticKappa: near(0.801802),
    confusion: {
      labels: [1, 2, 3, 4, 5],
      counts: [
        [1, 1, 0, 0, 0],
        [1, 1, 1, 0, 0],
        [0, 1, 2, 1, 0],
        [0, 0, 0, 2, 1],
        [0, 0, 1, 1, 2],
      ],
    },
  });
});

test("classes that only one side uses agree with scikit-learn", () => {
  expect(agreement([1, 1, 2, 2, 2, 3, 1], [1, 2, 2, 2, 0, 1, 1])).toMatchObject({
    accuracy: 4 / 7,
    balancedAccuracy: near(0.444444),
    kappa: near(0.322581),
  });
});

test("gives no number where there is none", () => {
  expect(agreement([1, 1], [1, 1])).toMatchObject({ accuracy: 1, kappa: null });
});

test("correlations agree with SciPy", () => {
  const joint = newJoint();
  TRUTH.forEach((truth, i) => addPoint(joint, truth, JUDGED[i]!));
  expect(pearson(joint)).toEqual(near(0.803565));
  expect(pearsonInterval(joint)).toEqual([near(0.511676), near(0.929157)]);
  expect(spearman(TRUTH, JUDGED)).toEqual(near(0.803379));
  expect(spearman([0.1, 0.1, 0.1], [1, 2, 3])).toBeNull();
});
