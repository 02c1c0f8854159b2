import { beforeAll, expect, test } from "vitest";
import { createApp } from "../../shared/http/app.ts";
import { changedRuns } from "../support/changed-runs.ts";
import { stages } from "../support/stages.ts";
import { jsonl } from "../support/workspace.ts";

const { runtime, drop, drain, latest } = stages();
const app = createApp(runtime);
let files = 0;
let runs: string;

async function evaluate(rows: unknown[], spec: object): Promise<string> {
  const name = `f${files++}`;
  await runtime.bucket("inbox").write(`${name}.evalweir.json`, JSON.stringify(spec));
  await drop(`${name}.jsonl`, jsonl(rows));
  await drain();
  return (await latest(`${name}.jsonl`)).run.id;
}
const get = async (path: string): Promise<any> =>
  (await app.request(path, { headers: { accept: "application/json" } })).json();
const rows = (query: string, of = runs) => get(`/v1/comparisons/rows?${of}&${query}`);
const asQuery = (ids: string[]) => ids.map((id) => `run=${id}`).join("&");

beforeAll(async () => void (runs = asQuery(await changedRuns(evaluate))));

test("the counts of a comparison and of its slices are the totals of their rows", async () => {
  const figures = (await get(`/compare?${runs}`)).comparison.candidates[0].metrics.exact_match;
  expect(figures.slices[0].groups.toReversed()).toMatchObject([
    { value: "legal", wins: 10, ties: 488, losses: 0, lost: 2, difference: expect.closeTo(10 / 498) },
    { value: "billing", wins: 0, ties: 67, losses: 433, lost: 0, baseline: 1, candidate: 0.134 },
  ]);
  for (const { value, wins, ties, losses, lost } of [figures, ...figures.slices[0].groups]) {
    const where = value ? `&where=slice:topic=${value}` : "";
    const totals = ["better", "level", "worse", "lost"].map(
      async (change) => (await rows(`change=${change}${where}`)).total,
    );
    expect(await Promise.all(totals)).toEqual([wins, ties, losses, lost]);
  }
});

test("pages hold each changed row once, lost ones first, with whole texts", async () => {
  const first = await rows("page_size=400");
  const second = await rows(`page_size=400&page_token=${first.next_page_token}`);
  const all = [...first.rows, ...second.rows];
  expect([new Set(all.map(({ id }) => id)).size, second.next_page_token]).toEqual([445, undefined]);
  expect([0, 2, 444].map((place) => all[place].change)).toEqual(["lost", "worse", "better"]);
  expect(all[2].candidate.response).toHaveLength(2412);
});

test.each([
  ["id=7&id=700&id=505", ["7", "505"]],
  ["search=no idea&page_size=2", ["500", "501"]],
  ["search=very end&sort=-id&page_size=2", ["432", "431"]],
  ["where=exact_match=1&page_size=1", ["500"]],
  ["sort=-change&page_size=1", ["500"]],
])("%s", async (query, ids) => {
  expect((await rows(query)).rows.map(({ id }: any) => id)).toEqual(ids);
});

test.each([
  ["metric=bleu", "does not have it"],
  ["change=odd", "change"],
  ["run=third", "expected two"],
  ["where=topik=a", "topic"],
])("%s is refused", async (query, message) => {
  expect((await rows(query)).error.message).toContain(message);
});

test("a case with repeats is one row, with the trials that differ most", async () => {
  const trials = (responses: string[]) =>
    evaluate(
      responses.map((response, i) => ({ id: i >> 1, response, reference: "a" })),
      { metrics: ["exact_match"] },
    );
  const ids = [await trials(["a", "a", "a", "a"]), await trials(["a", "b", "a", "a"])];
  expect(await rows("", asQuery(ids))).toMatchObject({
    total: 1,
    rows: [{ id: "0", candidate: { response: "b" } }],
  });
});

test("the page names runs, not their ids, when they do not compare", async () => {
  const row = [{ id: 1, response: "a", reference: "a" }];
  const ids = [
    await evaluate(row, { run: "old", metrics: ["bleu"] }),
    await evaluate(row, { run: "new", metrics: ["chrf"] }),
  ];
  expect((await get(`/compare?${asQuery(ids)}`)).message).toMatch(
    /^runs old and new .*run new does not have it/,
  );
});
