import { expect, test } from "vitest";
import { createApp } from "../../shared/http/app.ts";
import { readBytes } from "../../shared/ports/bucket.ts";
import { results, scoring, times } from "../support/results.ts";

const JSON_TYPE = { "content-type": "application/json" };

async function labelling(scores: unknown[], metric = "rating") {
  const world = results();
  const { summary, file } = await world.stored(scoring(scores), { metrics: [metric] });
  const path = `/v1/runs/${summary.run.id}/labels`;
  const post = (labels: [number, number | null][], headers: object = JSON_TYPE) =>
    createApp(world.runtime).request(path, {
      method: "POST",
      headers: { ...headers },
      body: JSON.stringify({ metric, labels: labels.map(([position, label]) => ({ position, label })) }),
    });
  const read = async (): Promise<any> =>
    (await createApp(world.runtime).request(`${path}?metric=${metric}`)).json();
  return { post, read, file, bucket: world.runtime.bucket(file.bucket) };
}

test("labels give the agreement and the disagreements, can be changed, and leave the result as it is", async () => {
  const { post, read, file, bucket } = await labelling([1, 2, 3, 4, 5, 5, "x"]);
  const before = await readBytes(bucket, file.name);
  expect(await read()).toMatchObject({ labels: [], calibration: null });
  expect((await read()).sample.toSorted((a: number, b: number) => a - b)).toEqual([0, 1, 2, 3, 4, 5]);

  await post([
    [0, 1],
    [1, 5],
    [2, 4],
    [3, 1],
    [4, 1],
  ]);
  await post([
    [3, 4],
    [4, null],
  ]);
  expect(await read()).toMatchObject({
    calibration: { rows: { labelled: 4, unlabelled: 2 }, agreement: { accuracy: 0.5 } },
    disagreements: [
      { position: 1, label: 5, score: 2 },
      { position: 2, label: 4, score: 3 },
    ],
  });
  expect(await readBytes(bucket, file.name)).toEqual(before);
});

test("the sample is spread over the rows", async () => {
  const { sample } = await (await labelling(times(1500, () => 3))).read();
  expect(new Set(sample).size).toBe(1000);
  const early = sample.slice(0, 200).filter((position: number) => position < 750).length;
  expect(Math.abs(early - 100)).toBeLessThan(35);
});

test("the lowest rating is not taken for a pass", async () => {
  const { post, read } = await labelling([1, 1, 5]);
  await post([
    [0, 1],
    [1, 1],
  ]);
  expect((await read()).calibration.agreement.accuracy).toBe(1);
});

test("a long scale is labelled pass or fail, and its direction decides what disagrees", async () => {
  const { post, read } = await labelling([0, 1, 20, 21], "errors");
  await post([
    [0, 1],
    [1, 0],
    [2, 0],
    [3, 1],
  ]);
  const { choices, disagreements } = await read();
  expect(choices.map(({ name }: any) => name)).toEqual(["fail", "pass"]);
  expect(disagreements.map(({ position }: any) => position)).toEqual([3, 1]);
});

test("writers at once lose no label", async () => {
  const { post, read } = await labelling(times(20, () => 3));
  await Promise.all(times(20, async (position) => post([[position, 2]])));
  expect((await read()).labels).toHaveLength(20);
});

test.each([
  ["another site", [[0, 1]], { ...JSON_TYPE, "sec-fetch-site": "cross-site" }, 403],
  ["a type that a form can send", [[0, 1]], { "content-type": "text/plain" }, 400],
  [
    "a label off the scale",
    [
      [0, 1],
      [1, 6],
    ],
    JSON_TYPE,
    400,
  ],
  ["a row without a score", [[2, 1]], JSON_TYPE, 400],
  ["a row past the end", [[3, 1]], JSON_TYPE, 400],
])("a write with %s stores nothing", async (_, labels, headers, status) => {
  const { post, read } = await labelling([1, 2, "x"]);
  expect((await post(labels as [number, number][], headers)).status).toBe(status);
  expect((await read()).labels).toEqual([]);
});

test("another run's labels do not count, and a damaged file is not overwritten", async () => {
  const { post, read, file, bucket } = await labelling([1, 2]);
  const name = file.name.replace("result.json", "labels.json");
  await bucket.write(
    name,
    JSON.stringify({ labels: [{ run: "other", metric: "rating", position: 0, label: 1 }] }),
  );
  expect((await read()).labels).toEqual([]);
  await bucket.write(name, '{"labels":[');
  expect(await (await post([[0, 1]])).text()).toContain("is not a file of labels");
  expect(String(await readBytes(bucket, name))).toBe('{"labels":[');
});
