import { describe, expect, test } from "vitest";
import { createApp } from "../../shared/http/app.ts";
import { readBytes } from "../../shared/ports/bucket.ts";
import { ProcessState } from "../../shared/util/process-state.ts";
import { answers, monitored } from "../monitors/harness.ts";
import { stages } from "../support/stages.ts";
import { jsonl } from "../support/workspace.ts";

const LONG = "x".repeat(200);
const DATA = String.raw`{"id":"a","response":"one two","reference":"one two","lang":"de","cost":10,"version":"1.10"}
{"id":"b","response":"Gr\u00fc\u00dfe aus K\u00F6ln","reference":"one two","lang":"de ","cost":9.50,"version":"1.1"}
{"id":12345678901234567891,"response":"one\nfour, five","reference":"one two","lang":"${LONG}1"}
{"id":12345678901234567890,"response":"say \"Köln\"","lang":"${LONG}2","cost":-1}
{"id":7,"response":"One Two","reference":"one two three","cost":100}
`;
const [A, B, C, D, E] = [0, 1, 2, 3, 4];

function client(runtime: Parameters<typeof createApp>[0], path: string) {
  const get = (query: string, route = "rows") => {
    const pairs = query.split("&").map((pair) => pair.split(/=(.*)/s, 2) as [string, string]);
    return createApp(runtime).request(`${path}/${route}?${new URLSearchParams(query ? pairs : [])}`);
  };
  const page = async (query = "") => (await (await get(query)).json()) as any;
  return { get, page, download: async (query: string) => (await get(query, "export")).text() };
}

async function evaluated(data = DATA, spec: object = {}) {
  const { runtime, drain } = stages();
  await runtime.bucket("inbox").write("data.jsonl", data);
  const full = { metrics: ["exact_match", "rouge_1"], slice_by: ["lang", "rouge_1"], max_failed: 1, ...spec };
  const body = JSON.stringify({ dataset: "gs://inbox/data.jsonl", spec: full });
  const started = (await (
    await createApp(runtime).request("/v1/runs", { method: "POST", body })
  ).json()) as any;
  expect(started.error).toBeUndefined();
  await drain();
  const path = `/v1/runs/${started.run.id}`;
  const summary = (await (await createApp(runtime).request(path)).json()) as any;
  return { runtime, summary, path, ...client(runtime, path) };
}

describe("a run's rows", async () => {
  const { page, get, download, summary } = await evaluated();

  test.each([
    ["", [A, B, C, D, E]],
    ["id=b&id=7", [B, E]],
    ["id=12345678901234567890", [D]],
    ["position=4&position=1&position=99", [B, E]],
    ["where=rouge_1<0.5", [B, C]],
    ["where=rouge_1 != 1", [B, C, E]],
    ["where=rouge_1/score>=0.4&where=rouge_1<1", [C, E]],
    ["where=*/status=failed", [D]],
    ["where=rouge_1/status!=failed", [A, B, C, E]],
    ["where=rouge_1/failure=missing_column", [D]],
    ["where=*/failure=timeout", []],
    ["where=lang=de", [A, B]],
    [`where=lang=${LONG}2`, [D]],
    ["where=lang=", [E]],
    ["where=cost>9.5", [A, E]],
    ["where=cost=9.5", [B]],
    ["where=version=1.10", [A]],
    ['where="response"="one\\nfour, five"', [C]],
    ["search=KÖLN", [B, D]],
    ["search=two th", [E]],
    ['search="köln"', [D]],
    ["search=,", [C]],
    ["search=9.50", [B]],
    ["search=response", []],
    ["search=nfour", []],
    ["search=00fc", []],
    ["sort=rouge_1", [B, C, E, A, D]],
    ["sort=-rouge_1", [A, E, C, B, D]],
    ["sort=cost", [D, B, A, E, C]],
    ["sort=id", [E, D, C, A, B]],
    ["sort=-response", [D, A, E, C, B]],
    ["sort=-cost&where=exact_match=0&search=one", [E, B, C]],
  ])("%s", async (query, positions) => {
    expect(await page(query)).toMatchObject({ positions, total: positions.length });
  });

  test("each slice of the summary leads to as many rows as it counts", async () => {
    expect(Object.keys(summary.slices.lang).sort()).toEqual(["(none)", "de", LONG]);
    for (const [column, groups] of Object.entries<any>(summary.slices))
      for (const [value, { summary_metrics }] of Object.entries<any>(groups))
        expect((await page(`where=slice:${column}=${JSON.stringify(value)}`)).total).toBe(
          summary_metrics.row_count,
        );
  });

  test("numbers keep every digit", async () => {
    expect(await (await get("")).text()).toMatch(/"cost":9\.50,.*"id":12345678901234567891,/);
  });

  test.each([
    ["where=rogue_1<0.2", 'did you mean "rouge_1"'],
    ["where=langg!=de", 'did you mean "lang"'],
    ["where=slice:langg=de", 'did you mean "lang"'],
    ["where=rouge_1/staus=failed", 'did you mean "rouge_1/status"'],
    ["sort=-cots", 'did you mean "cost"'],
    ["where=rouge_1<", "expected a number"],
    ["where=rouge_1=<1", "expected a column"],
    ["where=lang<3", "no row has a number"],
    ["where=*/status=fail", 'did you mean "failed"'],
    ["where=id>12345678901234567890", "2^53"],
    ["wher=lang=de", 'did you mean "where"'],
    ["page_token=x", "page_token"],
    ["sort=cost&sort=id", "sort"],
  ])("refuses %s", async (query, message) => {
    expect((await page(query)).error).toMatchObject({ code: 400, message: expect.stringContaining(message) });
  });

  test("a download holds the view, and its inputs give the same scores again", async () => {
    expect(await download("format=csv&where=lang=de&sort=cost&inputs_only=true")).toBe(
      'id,response,reference,lang,cost,version\r\nb,Grüße aus Köln,one two,"de ",9.50,1.1\r\na,one two,one two,de,10,1.10\r\n',
    );
    const inputs = await download("inputs_only=true");
    expect(inputs).not.toContain("rouge_1");
    expect(inputs).toContain("12345678901234567891");
    expect((await evaluated(inputs)).summary.summary_metrics).toEqual(summary.summary_metrics);
  });
});

test("the inputs of a run with a template are the dataset's own", async () => {
  const data = jsonl([{ prompt: "why?", response: "a", reference: "a" }]);
  const { download } = await evaluated(data, { prompt_template: "Say {prompt}", slice_by: [] });
  expect(JSON.parse(await download("inputs_only=true"))).toEqual(JSON.parse(data));
});

describe("a large run", async () => {
  const costOf = (i: number) => (i * 7919) % 101;
  const rows = Array.from({ length: 20_000 }, (_, i) => ({ id: `r${i}`, response: "a", cost: costOf(i) }));
  const spec = { metrics: [{ metric: "column", name: "price", column: "cost" }], slice_by: [] };
  const { page, download, runtime, summary, path } = await evaluated(jsonl(rows), spec);

  test.each([
    ["-price", (a: any, b: any) => b.cost - a.cost],
    ["id", (a: any, b: any) => (a.id < b.id ? -1 : 1)],
  ])("pages by %s agree with a whole sort", async (sort, compare) => {
    const expected = rows.toSorted(compare).map(({ id }) => id);
    for (const from of [0, 1, 9_973, 19_500]) {
      const found = await page(`sort=${sort}&page_size=700&page_token=${from}`);
      expect(found.rows.map(({ id }: any) => id)).toEqual(expected.slice(from, from + 700));
      expect(found.next_page_token).toBe(from === 19_500 ? undefined : String(from + 700));
    }
  });

  test("a sample is of the rows that match, is spread out, and holds a smaller one", async () => {
    const sample = async (size: number) =>
      (await download(`where=price<50&sample=${size}`)).split("\n", size).map((line) => JSON.parse(line));
    const [small, large] = [await sample(10), await sample(200)];
    expect(large).toEqual(expect.arrayContaining(small));
    expect(large.filter(({ cost }) => cost < 50)).toHaveLength(200);
    expect(large.filter(({ id }) => Number(id.slice(1)) < 10_000).length / 200).toBeCloseTo(0.5, 0.7);
  });

  test("another process uses the stored index, but not once the result has changed", async () => {
    const results = runtime.bucket("results");
    const folder = `runs/${summary.run.id}/`;
    const index = () => Array.fromAsync(results.list(`${folder}index/`));
    const other = () => client({ ...runtime, state: new ProcessState() }, path).page;
    await page("id=r5");
    const stored = await index();
    expect(stored).not.toEqual([]);
    expect((await other()("id=r5")).rows).toMatchObject([{ id: "r5" }]);
    expect(await index()).toEqual(stored);

    const text = String(await readBytes(results, `${folder}result.json`));
    await results.write(`${folder}result.json`, text.replace('"r4"', '"r5"').replace('"r1"', '"longer"'));
    for (const read of [other(), page]) expect((await read("id=r5")).positions).toEqual([4, 5]);
  });
});

describe("a monitor's rows", () => {
  const HOUR = 3_600_000;
  const ids = ({ rows }: any) => rows.map(({ id }: any) => id);
  async function monitor(options: object) {
    const world = await monitored({ metrics: ["exact_match"], monitor: options });
    return { ...world, ...client(world.runtime, "/v1/monitors/bot") };
  }

  test("span closed and open windows, and stay the same when a window is written", async () => {
    const { send, pass, page, view, download } = await monitor({});
    expect(await page()).toMatchObject({ rows: [], total: 0 });
    const [first, second, third] = [answers(4, 0.5), answers(2, 0), answers(2, 1)];
    await send(first);
    await pass(2 * HOUR);
    await send(second);
    await send(third);
    const [open, closed] = (await view()).windows;
    expect([open!.folder, closed!.closed]).toEqual([null, true]);

    const wrong = await page("where=exact_match=0");
    expect(ids(wrong)).toEqual([first[0], first[2], ...second].map((event) => event!.id));
    expect(wrong.windows).toEqual([closed!.start, closed!.start, open!.start, open!.start]);
    for (const query of [`window=${closed!.start}`, `until=${open!.start}`])
      expect(ids(await page(query))).toEqual(ids({ rows: first }));
    for (const query of [`window=${open!.start}`, "since=30m"]) expect((await page(query)).total).toBe(4);
    expect(ids(await page(`id=${third[1]!.id}&search=YES&sort=response`))).toEqual([third[1]!.id]);
    expect((await download("since=7d&where=exact_match=1&inputs_only=true")).split("\n")).toHaveLength(5);
    expect((await page("since=yesterday")).error.code).toBe(400);
    expect((await page("window=2001-01-01")).error.code).toBe(404);

    await pass(2 * HOUR);
    expect(await page("where=exact_match=0")).toEqual(wrong);
  });

  test("are gone when the retention has passed, even before a sweep, and leave no text", async () => {
    const { send, pass, page, clock, stored } = await monitor({ retention: "3h" });
    await send(answers(3, 1, { prompt: "my-secret" }));
    const queries = ["search=my-secret", "where=prompt=my-secret", "sort=prompt"];
    for (const query of queries) expect((await page(query)).total).toBe(3);
    await pass(2 * HOUR);
    for (const query of queries) expect((await page(query)).total).toBe(3);
    await clock.advance(HOUR);
    for (const query of queries) expect((await page(query)).total).toBe(0);
    await pass(0);
    expect(await stored()).not.toContain("my-secret");
    expect((await page()).total).toBe(0);
  });

  test("hold only ids and scores without store_text", async () => {
    const { send, page } = await monitor({ store_text: false });
    await send([{ id: "e", response: "my-secret", reference: "b" }]);
    expect((await page()).rows).toEqual([{ id: "e", "exact_match/score": 0 }]);
  });
});
