import { expect, test } from "vitest";
import type { Source } from "../../shared/dataset/formats/convert.ts";
import { readWake } from "../../shared/runs/queue-messages.ts";
import { inputName, type Run } from "../../shared/runs/run.ts";
import { convertNextStep } from "../../shared/runs/splitter/convert-in-steps.ts";
import { startForeground } from "../../shared/runs/triggers/start.ts";
import { parseSpec } from "../../shared/spec/spec.ts";
import { MINUTE } from "../../shared/util/clock.ts";
import { file, rowsIn } from "../dataset/helpers.ts";
import { chat, request, span } from "../dataset/traces/helpers.ts";
import { comparable } from "../support/rows.ts";
import { stages } from "../support/stages.ts";

const RUN = { id: "r", spec: {} } as Run;

/** Scores 401 files of two formats, so that the last of three steps has only one. That one has a broken line. */
async function scoreFiles(hasDeliveryDeadline: boolean) {
  const { runtime, waiting, drain } = stages();
  runtime.profile.hasDeliveryDeadline = hasDeliveryDeadline;
  const inbox = runtime.bucket("inbox");
  for (let id = 1000; id < 1400; id++)
    await inbox.write(`${id}.csv`, `id,response,reference\n${id},a,${"ab"[id % 2]}`);
  await inbox.write("1400.jsonl", '{"response":"a","reference":"a"}\n{"resp\n');
  const sources = await Array.fromAsync(inbox.list(""));
  const { id } = await startForeground(runtime, {
    sources,
    spec: parseSpec({ metrics: ["exact_match"] }, ""),
  });
  let steps = 0;
  await drain(() => {
    if (waiting[0] && readWake(waiting[0].message).feedback?.outcome === "unfinished") steps++;
    return waiting.splice(0, 1);
  });
  // The input is kept for a retry of the broken line.
  expect([...runtime.bucket("work").objects.keys()]).toEqual([inputName(id)]);
  const written = await Array.fromAsync(runtime.bucket("results").read(`runs/${id}/result.json`));
  return { steps, result: comparable(JSON.parse(Buffer.concat(written).toString())) };
}

test("files that are converted in steps give the result of one pass", async () => {
  const [stepped, whole] = [await scoreFiles(true), await scoreFiles(false)];
  expect([stepped.steps, whole.steps]).toEqual([3, 0]);
  expect(stepped.result).toEqual(whole.result);
  expect(stepped.result.summary_metrics.row_count).toBe(402);
  expect(JSON.stringify(stepped.result.metrics_table.at(-1))).toContain("1400.jsonl");
});

test("a file over the limit is refused before it is read", async () => {
  const huge: Source = { name: "a.csv", size: 6 * 2 ** 30, read: () => expect.unreachable() };
  await expect(convertNextStep(stages().runtime, RUN, [huge])).rejects.toMatchObject({
    code: "dataset_too_large",
    message: expect.stringMatching(/a.csv has over 5 GB.*folder of smaller files/),
  });
});

test("a file that would outlast its delivery is refused in that delivery", async () => {
  const { runtime } = stages();
  async function* read() {
    yield Buffer.from("response,reference\n");
    for (;;) {
      await runtime.clock.advance(MINUTE);
      yield Buffer.from(`${"a".repeat(100_000)},b\n`);
    }
  }
  await expect(convertNextStep(runtime, RUN, [{ name: "a.csv", size: 2 ** 30, read }])).rejects.toThrow(
    "a.csv took over 8 minutes",
  );
});

test("a small file whose read stalls is not refused as too large", async () => {
  const { runtime } = stages();
  async function* read() {
    await runtime.clock.advance(13 * MINUTE);
    yield Buffer.from("response,reference\na,b\n");
  }
  expect(await convertNextStep(runtime, RUN, [{ name: "a.csv", size: 23, read }])).toBe(true);
});

test("files of traces are converted in one step, since a trace may be spread over them", async () => {
  const { runtime } = stages();
  const calls = Array.from({ length: 201 }, (_, i) => span(i + 2, 1, [i, i + 1], chat("a", "b")));
  const sources = calls.map((call, i) => file(`${i}.json`, JSON.stringify(request([call]))));
  expect(await convertNextStep(runtime, RUN, sources)).toBe(true);
  const rows = await rowsIn(runtime.bucket("work").read(inputName(RUN.id)));
  expect(rows.map(({ cells }) => cells.model_calls)).toEqual([201]);
});
