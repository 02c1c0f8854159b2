import { expect, test } from "vitest";
import { Row } from "../../../shared/dataset/rows/row.ts";
import { cells, createMetric, fenced, judgeRow } from "./harness.ts";

const metric = createMetric("rubric");
const rubrics = ["Names a time?", "Is polite?"];
const marks = (...passes: boolean[]) =>
  JSON.stringify({
    verdicts: passes
      .map((passed, at) => ({ item: at + 1, explanation: `It is ${passed}.`, passed }))
      .reverse(),
  });

test("the score is the share of items that most samples pass", async () => {
  const sheets = [marks(true, true), marks(true, false), marks(false, false)];
  const verdict = await judgeRow(metric, ({ sample }) => sheets[sample]!, { ...cells, rubrics });
  expect(verdict.score).toBe(0.5);
  expect(verdict.details).toEqual({
    explanation: "✓ Names a time? — It is true.\n✗ Is polite? — It is false.",
    per_rubric_result: [
      { rubric: rubrics[0], verdict: true, explanation: "It is true." },
      { rubric: rubrics[1], verdict: false, explanation: "It is false." },
    ],
  });
});

test.each([[rubrics], [JSON.stringify(rubrics)], [`${rubrics.join("\r\n")}\n\n`]])(
  "a row's checklist may be %j",
  async (cell) => {
    const { calls } = await judgeRow(metric, () => marks(true, true), { response: "Noon.", rubrics: cell });
    expect(calls.map(({ prompt }) => fenced(prompt, "rubrics"))).toEqual(
      Array(2).fill("[1] Names a time?\n\n[2] Is polite?"),
    );
  },
);

test("the metric's checklist goes before the row's, and is part of the signature", async () => {
  const own = createMetric("rubric", { rubrics: ["Is short?"] });
  const { details } = await judgeRow(own, () => marks(true), { ...cells, rubrics });
  expect(details!.per_rubric_result).toMatchObject([{ rubric: "Is short?" }]);
  expect(own.signature).not.toEqual(createMetric("rubric", { rubrics }).signature);
});

test("without a checklist the judge writes one, and does not see the response", async () => {
  const { score, calls } = await judgeRow(metric, ({ prompt }) =>
    prompt.includes(cells.response) ? marks(true, false) : JSON.stringify({ rubrics }),
  );
  expect([score, calls.length]).toEqual([0.5, 3]);
  expect(fenced(calls[0]!.prompt, "prompt")).toBe(cells.prompt);
  expect(metric.plannedCalls!(new Row({ prompt: "?" }))).toHaveLength(2);
});

test.each([marks(true), marks(true, true, true), marks(true, true).replace('"item":2', '"item":1')])(
  "%s does not mark each item once, and fails the row",
  async (reply) => {
    await expect(judgeRow(metric, () => reply, { ...cells, rubrics })).rejects.toMatchObject({
      code: "unreadable_reply",
    });
  },
);

test("an empty checklist is not applicable, and one of the wrong type fails", async () => {
  const unasked = () => new Error("asked");
  expect(await judgeRow(metric, unasked, { ...cells, rubrics: [] })).toMatchObject({
    status: "not_applicable",
  });
  await expect(judgeRow(metric, unasked, { ...cells, rubrics: [1] })).rejects.toMatchObject({
    code: "wrong_type",
  });
  await expect(judgeRow(metric, unasked, { prompt: "?" })).rejects.toMatchObject({ code: "missing_column" });
});
