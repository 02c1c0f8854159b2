import { setImmediate } from "node:timers/promises";
import { afterEach, expect, test, vi } from "vitest";
import { coalesce } from "../../shared/scoring/coalesce.ts";
import type { Runtime } from "../../shared/scoring/runtime.ts";
import { ProcessState } from "../../shared/util/process-state.ts";

function heldWork() {
  const runtime = { state: new ProcessState() } as Runtime;
  const begun: PromiseWithResolvers<void>[] = [];
  const work = () => {
    begun.push(Promise.withResolvers());
    return begun.at(-1)!.promise;
  };
  return { begun, ask: (key = "a") => coalesce(runtime, key, work) };
}

afterEach(() => vi.useRealTimers());

test("callers who ask during a pass share the next one, even if the first fails", async () => {
  const { begun, ask } = heldWork();
  const first = ask();
  await setImmediate();
  const later = [ask(), ask(), ask()];
  await setImmediate();
  expect(begun).toHaveLength(1);

  begun[0]!.reject(new Error("lost"));
  await expect(first).rejects.toThrow("lost");
  await setImmediate();
  begun[1]!.resolve();
  await Promise.all(later);
  expect(begun).toHaveLength(2);
});

test("a pass that hangs holds up no other key, and its own only for a while", async () => {
  vi.useFakeTimers();
  const { begun, ask } = heldWork();
  void ask();
  await vi.advanceTimersByTimeAsync(0);
  void ask();
  void ask("b");
  await vi.advanceTimersByTimeAsync(0);
  expect(begun).toHaveLength(2);
  await vi.advanceTimersByTimeAsync(5000);
  expect(begun).toHaveLength(3);
});
