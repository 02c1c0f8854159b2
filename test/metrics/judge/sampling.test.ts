import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Row } from "../../../shared/dataset/rows/row.ts";
import { Refusal, RowFailure } from "../../../shared/util/errors.ts";
import { cells, createMetric, judgeRow, rate, scripted } from "./harness.ts";

const lost = new RowFailure("server_error", "lost");
const score = fc.integer({ min: 1, max: 5 });

/** Null is a sample that fails. */
function judgeWith(scores: (number | null)[]) {
  const metric = createMetric("fluency", { samples: scores.length });
  return judgeRow(metric, ({ sample }) =>
    scores[sample] === null ? lost : rate(scores[sample], `gave ${scores[sample]}`),
  );
}

function middles(scores: number[]) {
  const sorted = scores.toSorted((a, b) => a - b);
  return [sorted[(scores.length - 1) >> 1], sorted[scores.length >> 1]];
}

const odd = <T>(item: fc.Arbitrary<T>) =>
  fc.array(item, { minLength: 1, maxLength: 9 }).filter(({ length }) => length % 2 === 1);

test("stopping early gives the median of all samples, with an explanation of that score", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(score, { minLength: 1, maxLength: 32, size: "max" }), async (scores) => {
      const verdict = await judgeWith(scores);
      expect(middles(scores)).toContain(verdict.score);
      expect(verdict.details).toEqual({ explanation: `gave ${verdict.score}` });
    }),
    { seed: 2, numRuns: 300 },
  );
});

test("no sample is drawn once the median is certain", async () => {
  await fc.assert(
    fc.asyncProperty(odd(score), async (scores) => {
      const { calls } = await judgeWith(scores);
      const beforeLast = (rest: number) => middles([...scores].fill(rest, calls.length - 1))[0];
      expect(beforeLast(1)).not.toBe(beforeLast(5));
    }),
    { seed: 3, numRuns: 300 },
  );
});

test("an even count biases the score neither up nor down", async () => {
  const mirrored = fc.array(score, { minLength: 4, maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(mirrored, async (scores) => {
      const upsideDown = await judgeWith(scores.map((value) => 6 - value));
      expect((await judgeWith(scores)).score).toBe(6 - upsideDown.score);
    }),
    { seed: 4 },
  );
});

test("a row with failed samples is scored exactly when they could not have changed its score", async () => {
  await fc.assert(
    fc.asyncProperty(odd(fc.option(score, { freq: 3 })), async (scores) => {
      const [lowest, highest] = [1, 5].map((worth) => middles(scores.map((value) => value ?? worth))[0]);
      const outcome = await judgeWith(scores).then(
        ({ score }) => score,
        (error) => error,
      );
      expect(outcome).toBe(lowest === highest ? lowest : lost);
    }),
    { seed: 5, numRuns: 500 },
  );
});

test("a row is given up once a majority of its samples has failed", async () => {
  const { calls, services } = scripted(() => lost);
  await expect(createMetric("fluency").score(new Row(cells), services)).rejects.toBe(lost);
  expect(calls).toHaveLength(2);
});

test("a fault that stops the run is not taken for a failed sample", async () => {
  const refusal = new Refusal("budget_spent", "");
  await expect(judgeRow(createMetric("fluency"), ({ sample }) => (sample ? rate(4) : refusal))).rejects.toBe(
    refusal,
  );
});

test("a judge that gives its usual score 85% of the time costs under 2.4 calls a row", async () => {
  // Every sequence of three samples, by its probability. Scattering the other 15% is the dearest case.
  const chance = (value: number) => (value === 4 ? 0.85 : 0.15 / 4);
  const scale = [1, 2, 3, 4, 5];
  let expected = 0;
  for (const scores of scale.flatMap((a) => scale.flatMap((b) => scale.map((c) => [a, b, c])))) {
    expected +=
      (await judgeWith(scores)).calls.length * scores.reduce((all, value) => all * chance(value), 1);
  }
  expect(expected).toBeCloseTo(2.272, 3);
});
