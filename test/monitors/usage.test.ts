import { expect, onTestFinished, test, vi } from "vitest";
import { HOUR } from "../../shared/util/clock.ts";
import { startModelServer } from "../fakes/model-server.ts";
import { monitored } from "./harness.ts";

test("a window's usage includes the calls of a delivery that failed", async () => {
  const judge = await startModelServer({ reply: () => '{"explanation":"Fine.","score":4}' });
  onTestFinished(() => judge.close());
  const { runtime, post, waiting, drain, pass, result } = await monitored(
    { metrics: ["fluency"] },
    {},
    judge.env,
  );
  await post([{ id: "a", prompt: "Which?", response: "The gate." }]);
  const delivery = waiting.at(-1)!;
  const bucket = runtime.bucket.bind(runtime);
  const broken = vi.spyOn(runtime, "bucket").mockImplementation((name) => {
    if (name === "work") throw new Error("the bucket is down");
    return bucket(name);
  });
  await expect(drain()).rejects.toThrow("is down");
  const lost = judge.calls.length;
  expect(lost).toBeGreaterThan(0);
  broken.mockRestore();
  waiting.push(delivery);
  await drain();
  await pass(2 * HOUR);
  const { run, summary_metrics } = await result();
  expect([judge.calls.length, run.usage.calls, summary_metrics.row_count]).toEqual([2 * lost, 2 * lost, 1]);
});
