import { expect, test } from "vitest";
import { eraseAllText } from "../../shared/monitors/erase-all.ts";
import { cloudProfile } from "../../shared/scoring/runtime.ts";
import { DAY, HOUR, MINUTE } from "../../shared/util/clock.ts";
import { jsonl } from "../support/workspace.ts";
import { monitored } from "./harness.ts";

const SECRET = "zebrasecret";

/** Text gets into a slice, a label, an explanation, a reason and an unreadable line. */
const SPEC = {
  metrics: ["classification", "fluency", "own"],
  judge: { model: "custom:echo", samples: 1 },
  slice_by: ["user", "lang"],
};
const CODE = {
  models: { echo: (row: any) => JSON.stringify({ explanation: JSON.stringify(row), score: 4 }) },
  metrics: [
    {
      name: "own",
      score({ id, response }: any) {
        if (id.endsWith("b")) throw new Error(response);
        return { score: 1, quote: response };
      },
    },
  ],
};
const traffic = (prefix = "") =>
  `${jsonl(["a", "b"].map((id) => ({ id: prefix + id, prompt: SECRET, response: SECRET, reference: SECRET, user: SECRET, lang: "en" })))}{"${SECRET}\n`;

test("store_text: false never stores text, and keeps ids, scores and the columns it is told to", async () => {
  const { send, pass, stored, everWritten, result } = await monitored(
    { ...SPEC, monitor: { store_text: false, keep_columns: ["lang"] } },
    CODE,
  );
  await send(traffic());
  expect(await stored()).not.toContain(SECRET);
  await pass(2 * HOUR);
  expect((await stored()) + everWritten.join()).not.toContain(SECRET);
  const { metrics_table, slices } = await result();
  expect(metrics_table[0]).toMatchObject({ id: "a", lang: "en", "fluency/score": 4 });
  expect(slices.lang.en.summary_metrics.row_count).toBe(2);
  expect(Object.keys(slices.user)).toEqual([expect.stringMatching(/^#/), "(none)"]);
});

test.each([
  ["the retention passes", async ({ pass }: any) => pass(2 * DAY - 2 * HOUR - MINUTE)],
  [
    "the retention is shortened",
    async ({ define }: any) => define({ ...SPEC, monitor: { retention: "1h" } }),
  ],
  [
    "store_text is turned off",
    async ({ define }: any) => define({ ...SPEC, monitor: { store_text: false } }),
  ],
  ["the deployment is about to be destroyed", async ({ runtime }: any) => eraseAllText(runtime)],
  [
    "the spec is deleted and the retention passes",
    async ({ runtime, pass }: any) => {
      await runtime.bucket("inbox").delete("monitors/bot/evalweir.yaml");
      await pass(2 * DAY);
    },
  ],
])("text is gone and figures stay once %s", async (_, change) => {
  const world = await monitored({ ...SPEC, monitor: { retention: "2d" } }, CODE);
  await world.send(traffic());
  await world.pass(2 * HOUR);
  expect(await world.file("report.html")).toContain(SECRET);
  await change(world);
  expect(await world.stored()).not.toContain(SECRET);
  expect(await world.result()).toMatchObject({
    summary_metrics: { row_count: 3, "fluency/mean": 4 },
    window: { erased: true },
    metrics_table: [],
  });
});

test("before a deployment is destroyed, a window that cannot be rewritten is deleted", async () => {
  const world = await monitored(SPEC, CODE);
  await world.send(traffic());
  await world.pass(2 * HOUR);
  const results = world.runtime.bucket("results");
  const files = await Array.fromAsync(results.list("monitors/"));
  expect(files).toHaveLength(3);
  results.write = () => Promise.reject(new Error("no room"));
  expect(await eraseAllText(world.runtime)).toEqual([expect.stringMatching(/bot.*no room/)]);
  expect(await Array.fromAsync(results.list("monitors/"))).toEqual([]);
});

test("a retention shorter than the window holds too, for events before and after the first erasing", async () => {
  const { send, pass, stored, result } = await monitored({ ...SPEC, monitor: { retention: "1m" } }, CODE);
  for (const prefix of ["first", "second"]) {
    await send(traffic(prefix));
    await pass(MINUTE);
    expect(await stored()).not.toContain(SECRET);
  }
  await pass(HOUR);
  expect((await result()).summary_metrics.row_count).toBe(6);
});

test("a deployment refuses a retention that its sweep cannot keep, and stores no text meanwhile", async () => {
  const { runtime, define, send, view, everWritten, stored } = await monitored(SPEC, CODE);
  runtime.profile = cloudProfile({});
  await define({ ...SPEC, monitor: { retention: "299s" } });
  await send(traffic());
  expect(await view()).toMatchObject({
    status: "broken",
    error: { message: expect.stringContaining("under 300s") },
  });
  expect((await stored()) + everWritten.join()).not.toContain(SECRET);
  await define({ ...SPEC, monitor: { retention: "5m" } });
  expect((await view()).status).toBe("active");
});

test("while the spec is broken no text is stored, and none that was is erased", async () => {
  const spec = { ...SPEC, monitor: { keep_columns: ["user"] } };
  const { send, define, pass, stored, everWritten, view } = await monitored(spec, CODE);
  await send(traffic("before").replaceAll(SECRET, "earlier words"));
  await define({ ...SPEC, monitor: { storetext: false } });
  await send(traffic("while"));
  await pass(2 * HOUR);
  expect((await stored()) + everWritten.join()).not.toContain(SECRET);
  expect(await stored()).toContain("earlier words");
  expect(await view()).toMatchObject({ status: "broken", events: { scored: 2, failed: 4 } });
  await define(spec);
  await send(traffic("after"));
  expect(await stored()).toContain(SECRET);
});

test.each([{ retention: "1m" }, { store_text: false }])(
  "%o also reaches the rows that no window names",
  async (monitor) => {
    const { post, define, drain, pass, send, stored } = await monitored(SPEC, CODE);
    await send(traffic("first"));
    // Scored under the old terms, after its window was erased under the new ones.
    await post(traffic("second"));
    await define({ ...SPEC, monitor });
    await pass(MINUTE);
    await drain();
    await pass(1000);
    expect(await stored()).not.toContain(SECRET);
  },
);

test("a retention that is lengthened keeps the rows of the open window", async () => {
  const { send, define, pass, result } = await monitored({ ...SPEC, monitor: { retention: "10m" } }, CODE);
  await send(traffic());
  await define(SPEC);
  for (const time of [30 * MINUTE, HOUR]) await pass(time);
  expect((await result()).metrics_table).toHaveLength(3);
});

test("a window is erased though events keep changing it", async () => {
  const { runtime, send, pass, view } = await monitored({ ...SPEC, monitor: { retention: "1m" } }, CODE);
  await send(traffic("first"));
  const commit = runtime.store.commit.bind(runtime.store);
  runtime.store.commit = async (writes) => {
    runtime.store.commit = commit;
    await send(traffic("meanwhile"));
    return commit(writes);
  };
  await pass(MINUTE);
  const [window] = (await view()).windows;
  expect(window).toMatchObject({ erased: true, summary_metrics: { row_count: 6 } });
  expect(JSON.stringify(window)).not.toContain(SECRET);
});

test("redact comes before the queue, the judge and the store, and a hook that fails leaks nothing", async () => {
  const asked: unknown[] = [];
  const models = { echo: (row: any) => (asked.push(row), CODE.models.echo(row)) };
  async function redact(row: any) {
    if (row.id === `throws ${SECRET}`) throw new Error(row.response);
    return row.id === "forgets" ? undefined : JSON.parse(JSON.stringify(row).replaceAll(SECRET, "[name]"));
  }
  const { post, waiting, drain, pass, stored, view, result } = await monitored(SPEC, {
    ...CODE,
    models,
    redact,
  });
  const others = [{ id: `throws ${SECRET}` }, { id: "forgets" }, { id: SECRET, timestamp: SECRET }];
  const receipt = await post(traffic(SECRET) + jsonl(others.map((row) => ({ ...row, response: SECRET }))));
  const published = waiting.map(({ message }) => String(message.data));
  await drain();
  await pass(2 * HOUR);
  expect(asked).not.toEqual([]);
  expect(JSON.stringify([receipt, published, asked, await stored()])).not.toContain(SECRET);
  expect((await view()).failures).toMatchObject({ redact_failed: 2, unreadable_line: 1 });
  expect((await result()).metrics_table[0]).toMatchObject({ id: "[name]a", response: "[name]" });
});

test("an export in a window's folder is erased with the window", async () => {
  const { runtime, send, pass, view, stored } = await monitored(SPEC, CODE);
  await send(traffic());
  await pass(2 * HOUR);
  await runtime.bucket("results").write(`${(await view()).windows[0]!.folder}/result.csv`, SECRET);
  await pass(30 * DAY);
  expect(await stored()).not.toContain(SECRET);
});

test.each([
  ["without text", { store_text: false }, 2 * HOUR, 0],
  ["after the retention", {}, 31 * DAY, 0],
  ["before the retention", {}, 2 * HOUR, 30 * DAY],
])("a column that is taken out of keep_columns is erased: %s", async (_, monitor, before, after) => {
  const keeping = (...keep_columns: string[]) => ({ ...SPEC, monitor: { ...monitor, keep_columns } });
  const { send, pass, define, stored, result } = await monitored(keeping("user", "lang"), CODE);
  await send(traffic());
  await pass(before);
  expect(await stored()).toContain(SECRET);
  await define(keeping("lang"));
  await pass(after);
  expect(await stored()).not.toContain(SECRET);
  expect((await result()).slices.lang.en.summary_metrics.row_count).toBe(2);
});
