/**
 * A home that the released build wrote opens whole in today's build, and its work goes on.
 * The expected values are the released build's own. Today's may add keys to them, but change or drop none.
 */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { pageIn } from "../../shared/web/document.ts";
import { comparable } from "../support/rows.ts";
import { jsonl } from "../support/workspace.ts";
import {
  DROPPED,
  events,
  FINISHED_FILES,
  FORMATS,
  INTERRUPTED_FILES,
  isPastRow6,
  LATEST,
  monitorAt,
  PATIENTLY,
  requestRun,
  REWORDED,
  UNCHANGED,
  writeReleasedHome,
} from "./released-home.ts";

const cleanUps = new AsyncDisposableStack();
let home: Awaited<ReturnType<typeof writeReleasedHome>>;
beforeAll(async () => {
  home = await writeReleasedHome((cleanUp) => cleanUps.defer(cleanUp));
});
afterAll(() => cleanUps.disposeAsync());

const resultIn = (folder: string) => JSON.parse(readFileSync(join(folder, "result.json"), "utf8"));

/**
 * Matches numbers to nine places, since a figure's last digits depend on the size of the batches.
 * An interval's ends match to seven: the release's t quantile was right to eight digits only.
 */
function nearly(expected: any, places = 9): any {
  if (typeof expected === "number")
    return Number.isInteger(expected) ? expected : expect.closeTo(expected, places);
  if (typeof expected !== "object" || expected === null) return expected;
  if (Array.isArray(expected)) return expected.map((item) => nearly(item, places));
  return Object.fromEntries(
    Object.entries(expected).map(([key, value]) => [key, nearly(value, key === "ci95" ? 7 : places)]),
  );
}

/** The release's table had a CSV file's lists as text, in JSON's spelling or in pandas'. A new run's has lists. */
function withLists(result: any) {
  const table = result.metrics_table.map((row: any) => ({
    ...row,
    context: JSON.parse(row.context),
    reference: row.reference.slice(2, -2).split("', '"),
  }));
  return { ...result, metrics_table: table };
}

test("every run is listed as it was", async () => {
  // Those in `finished` and `interrupted`, and the reworded, the blocked, the dropped and the requested one.
  expect(home.list).toHaveLength(FINISHED_FILES.length + INTERRUPTED_FILES.length + 4);
  expect(await home.json(["runs"])).toMatchObject(home.list);
  expect((await home.cli(["runs"])).stdout.match(/interrupted/g)).toHaveLength(INTERRUPTED_FILES.length);
});

describe.each(FINISHED_FILES)("the finished run of %s", (file) => {
  test("has its summary, and its whole table in every export", async () => {
    const { summary, result } = home.finished[file]!;
    expect(await home.json(["runs", summary.run.id])).toMatchObject(summary);
    const all = await Promise.all(FORMATS.map((format) => home.exported(summary.run.id, format)));
    const [today, released] = [Object.assign({}, ...all), home.exports[file]!];
    for (const table of ["result.jsonl", "result.csv", "bigquery.jsonl"]) {
      expect(today[table].trim().split("\n").length, table).toBeGreaterThanOrEqual(
        result.metrics_table.length,
      );
      expect(today[table], table).toBe(released[table]);
    }
    // These two are prose, which may be reworded.
    const outcomesIn = (junit: string) => junit.match(/<(failure|error)\b/g);
    expect(outcomesIn(today["junit.xml"])).toEqual(outcomesIn(released["junit.xml"]!));
    for (const metric of Object.keys(summary.statistics))
      expect(today["summary.md"].replaceAll("\\", "")).toContain(metric);
  });

  test("is repeated from the cache with the same result, and compares as equal", async () => {
    const released = home.finished[file]!;
    const today = await home.paying(() => home.evaluate([file]));
    const versionChecks = "fluency" in released.summary.statistics ? 1 : 0;
    expect(today.prompts, "calls, of which one checks a judge's version").toHaveLength(versionChecks);
    expect(today.summary.run.id).not.toBe(released.summary.run.id);
    const expected = file.endsWith(".csv") ? withLists(released.result) : released.result;
    expect(comparable(today.result)).toMatchObject(nearly(comparable(expected)));
    expect(today.status, "exit status").toBe(released.status);

    const { candidates } = await home.json(["compare", released.summary.run.id, today.summary.run.id]);
    for (const [metric, { scored }] of Object.entries<any>(released.summary.statistics))
      expect(candidates[0].metrics[metric], metric).toMatchObject({ pairs: scored, difference: 0 });
  });
});

test("a run of reworded judges opens whole, and its repeat pays for those alone, under new signatures", async () => {
  const { summary, prompts } = home.reworded;
  expect(summary.run.status).toBe("succeeded");
  expect(await home.json(["runs", summary.run.id])).toMatchObject(summary);
  const today = await home.paying(() => home.evaluate(["every-judge.jsonl"]));
  const fresh = today.prompts.filter((prompt) => !prompts.includes(prompt));
  expect(fresh).toHaveLength(3 * REWORDED.length);
  expect(today.prompts.length - fresh.length, "calls that check a judge's version").toBeLessThanOrEqual(1);
  const isKept = (name: string) =>
    today.summary.statistics[name].signature === summary.statistics[name].signature;
  expect(Object.keys(summary.statistics).filter(isKept)).toEqual(UNCHANGED);
  const { candidates } = await home.json(["compare", summary.run.id, today.summary.run.id]);
  const compared = Object.entries<any>(candidates[0].metrics).filter(([, { pairs }]) => pairs > 0);
  expect(compared.map(([name]) => name)).toEqual(UNCHANGED);
});

test.each(INTERRUPTED_FILES)(
  "the interrupted run of %s resumes, pays only for replies that it lacked, and ends as an unbroken one",
  async (file) => {
    const { id, whole } = home.interrupted[file]!;
    const resumed = await home.paying(() => home.evaluate([file]));
    expect(resumed.summary.run).toMatchObject({ id, status: "succeeded" });
    expect(resumed.prompts).toEqual(whole.prompts.filter(isPastRow6));
    expect(comparable(resumed.result)).toMatchObject(nearly(comparable(whole.result)));
  },
);

test("a partial run is tried again from its stored input, and pays only for the rows that failed", async () => {
  const { id, whole } = home.blocked;
  const retried = await home.paying(() => home.json(["retry", id]));
  expect(retried.run).toMatchObject({ status: "succeeded", attempt: 2 });
  expect(retried.prompts).toEqual(whole.prompts.filter(isPastRow6));
  expect(comparable(resultIn(retried.run.output))).toMatchObject(nearly(comparable(whole.result)));
});

describe("under serve", () => {
  let url: string;
  beforeAll(async () => void ({ url } = await home.serve()));

  async function page(path: string) {
    const answer = await fetch(url + path);
    const data = pageIn(await answer.text());
    expect(answer.status, `${path}: ${JSON.stringify(data)}`).toBe(200);
    return data as any;
  }

  test("the API and the pages show every run, with all its rows", async () => {
    const ids = home.list.map(({ run }: any) => run.id);
    expect((await page("/")).runs.map(({ id }: any) => id)).toEqual(expect.arrayContaining(ids));
    for (const { summary, result } of Object.values(home.finished)) {
      const { id } = summary.run;
      expect(await (await fetch(`${url}/v1/runs/${id}`)).json()).toMatchObject(summary);
      const report = await page(`/run?id=${id}`);
      expect(report.summary.statistics).toMatchObject(summary.statistics);
      const { rows = [] } = await (await fetch(`${url}/v1/runs/${id}/rows?page_size=1000`)).json();
      expect(rows).toMatchObject(result.metrics_table);
    }
    const [a, b] = ["passed-gate.jsonl", "failed-gate.jsonl"].map(
      (file) => home.finished[file]!.summary.run.id,
    );
    expect((await page("/experiment?name=upgrade")).runs).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ id: a, gatePassed: true }),
        expect.objectContaining({ id: b, gatePassed: false }),
      ]),
    );
    expect((await page(`/compare?run=${a}&run=${b}`)).comparison.candidates[0].metrics.bleu.pairs).toBe(40);
  });

  test("the rows routes and export reach every row of its runs and its windows, open ones too", async () => {
    const rows = async (path: string): Promise<any> => (await fetch(`${url}/v1/${path}`)).json();
    for (const { summary, result } of Object.values(home.finished)) {
      const path = `runs/${summary.run.id}/rows?page_size=1000`;
      expect((await rows(path)).rows).toEqual(result.metrics_table);
      expect((await rows(`${path}&where=*/status=failed`)).total).toBe(summary.run.failed_rows);
      for (const [column, groups] of Object.entries<any>(summary.slices ?? {}))
        for (const [value, { summary_metrics }] of Object.entries<any>(groups ?? {})) {
          const where = encodeURIComponent(`slice:${column}=${JSON.stringify(value)}`);
          expect((await rows(`${path}&where=${where}`)).total, where).toBe(summary_metrics.row_count);
        }
    }
    for (const { start, summary_metrics } of home.monitor.view.windows)
      expect((await rows(`monitors/bot/rows?window=${start}`)).total).toBe(summary_metrics.row_count);
    const { stdout } = await home.cli(["export", "monitors/bot", "--since", "7d", "--inputs-only"]);
    expect(stdout.trim().split("\n")).toHaveLength(2301);
  });

  test("a request that is sent again gets its first run", async () => {
    expect(await requestRun(url)).toMatchObject(home.requested);
  });

  test("the dropped file is not run again, and is the baseline of the next upload", async () => {
    // Files are taken in order, so after this one `serve` has looked at the one that was there.
    home.write(".evalweir/inbox/later.jsonl", jsonl([{ response: "a", reference: "a" }]));
    await home.awaitJson(".evalweir/results/later.jsonl/latest.json");
    expect(JSON.parse(home.read(LATEST))).toMatchObject(home.latest);

    const { metrics } = home.latest.run.spec;
    const rows = home.read(`.evalweir/${DROPPED}`).trim().split("\n");
    const spec = { metrics, gate: { baseline: "team/dropped.jsonl/latest.json" } };
    home.write(".evalweir/inbox/team/dropped.evalweir.json", JSON.stringify(spec));
    home.write(
      `.evalweir/${DROPPED}`,
      jsonl(rows.map((line) => ({ ...JSON.parse(line), response: "worse" }))),
    );
    const next = await home.awaitJson(LATEST, ({ run }) => run.id !== home.latest.run.id);
    expect(next.gate).toMatchObject({ passed: false, baseline: home.latest.run.id });
    const runs = (await home.json(["runs", "--limit", "100"])).map(({ run }: any) => run);
    const uploads = runs.filter(({ dataset }: any) => dataset[0] === home.latest.run.dataset[0]);
    expect(uploads.map(({ id }: any) => id)).toEqual([next.run.id, home.latest.run.id]);
  });

  test("the monitor has its counts, windows and baseline", async () => {
    const { view } = home.monitor;
    expect(view.baselines).toMatchObject([{ metric: "exact_match", source: "learned", value: 0.9 }]);
    expect(await monitorAt(url).view()).toMatchObject(nearly(view));
    expect(await page("/monitor?name=bot")).toMatchObject({ events: view.events, windows: [{}, {}] });
    const { stdout } = await home.cli(["export", view.windows[1].output, "--format", "jsonl"]);
    expect(stdout.trim().split("\n")).toHaveLength(2201);
  });

  test("the monitor counts no old event twice, and adds new ones to its windows", async () => {
    const { post, view } = monitorAt(url);
    const { times, view: before } = home.monitor;
    const { metrics_table } = resultIn(before.windows[1].output);
    await post([...events("closed", 50, 9, times.closed), ...events("open", 50, 9, times.open)]);
    await post([...events("late", 10, 9, times.closed), ...events("new", 20, 9, times.open)]);
    await expect.poll(view, PATIENTLY).toMatchObject({
      events: { scored: 2330, failed: 1, duplicates: 100 },
      windows: [{ summary_metrics: { row_count: 120 } }, { summary_metrics: { row_count: 2211 } }],
      baselines: [{ value: 0.9, events: 2330 }],
      alerts: [],
    });
    const revised = () => resultIn(before.windows[1].output).metrics_table;
    await expect.poll(() => revised().length, PATIENTLY).toBe(2211);
    expect(revised().filter(({ id }: any) => !id.startsWith("late"))).toMatchObject(metrics_table);
  });

  test("the monitor alerts on a fall, long before it could have learned a new baseline", async () => {
    const { post, view } = monitorAt(url);
    await post(events("fall", 300, 4, home.monitor.times.open));
    const alert = { kind: "drift", metric: "exact_match", state: "open", limit: expect.closeTo(0.9) };
    await expect.poll(view, PATIENTLY).toMatchObject({ alerts: [alert] });
    await expect
      .poll(() => home.read(".evalweir/notifications.jsonl"), PATIENTLY)
      .toContain("evalweir.alert.opened");
  });
});
