import { expect, test } from "vitest";
import { isScoreBand, scoreBand } from "../../shared/stats/score-band.ts";
import { jsonl, workspace } from "../support/workspace.ts";

test.each([
  [0, [0, 1], "0"],
  [1, [0, 1], "1"],
  [0.1, [0, 1], "0 to 0.25"],
  [0.5, [0, 1], "0.5 to 0.75"],
  [1 - 1e-15, [0, 1], "0.75 to 1"],
  [4, [1, 5], "4"],
  [4.5, [1, 5], "4 to 5"],
  [60, [0, 100], "50 to 75"],
  [0, null, "0"],
  [0.3, null, "0.3 to 0.4"],
  [250, null, "200 to 300"],
  [-250, null, "-300 to -200"],
] as const)("%d on the scale %j is in the slice %j", (score, range, band) => {
  expect(scoreBand(score, range)).toBe(band);
  expect(isScoreBand(band)).toBe(true);
});

async function rowsBySlice(rows: object[], spec: object) {
  const { write, evaluate } = workspace();
  const { result } = await evaluate([
    write("a.jsonl", jsonl(rows)),
    "--spec",
    write("s.json", JSON.stringify(spec)),
  ]);
  return Object.values<object>(result.slices).map((groups) =>
    Object.fromEntries(
      Object.entries(groups).map(([value, group]) => [value, group.summary_metrics.row_count]),
    ),
  );
}

test("a run is sliced by a metric's score, and rows without one are apart", async () => {
  const rows = [["a"], ["a"], ["a", "b"], ["b"], []].map((relevance) => ({
    retrieved_ids: ["a"],
    relevance,
  }));
  const expected = { 1: 2, "0.5 to 0.75": 1, 0: 1, "(none)": 1 };
  const spec = {
    metrics: [{ metric: "retrieval_recall", name: "found" }],
    slice_by: ["found", "found/score"],
  };
  expect(await rowsBySlice(rows, spec)).toEqual([expected, expected]);
});

test("a column with a metric's name comes first, also for the rows that lack it", async () => {
  const rows = [{ intent: "refund" }, {}].map((row) => ({ ...row, response: "a", reference: "a" }));
  const spec = { metrics: [{ metric: "exact_match", name: "intent" }], slice_by: ["intent", "intent/score"] };
  expect(await rowsBySlice(rows, spec)).toEqual([{ refund: 1, "(none)": 1 }, { 1: 2 }]);
});
