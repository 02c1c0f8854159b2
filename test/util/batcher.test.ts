import { setImmediate as nextTick } from "node:timers/promises";
import { afterEach, expect, test, vi } from "vitest";
import { Batcher, type BatchPolicy } from "../../shared/util/batcher.ts";

afterEach(() => vi.useRealTimers());

/** Answers each word in capitals, and records the batches. */
function shouting(policy?: BatchPolicy<string>) {
  const batches: string[][] = [];
  const batcher = new Batcher<string, string, string | undefined>(async (words) => {
    batches.push([...words]);
    if (words.includes("bad")) throw new Error("a bad word");
    return words.map((word) => word.toUpperCase());
  }, policy);
  const addAll = (...words: string[]) => Promise.all(words.map((word) => batcher.add(word)));
  return { batcher, batches, addAll };
}

test("concurrent callers share a batch, and each gets its own result", async () => {
  const { addAll, batches } = shouting();
  expect(await addAll("a", "b", "c")).toEqual(["A", "B", "C"]);
  expect(await addAll("d")).toEqual(["D"]);
  expect(batches).toEqual([["a", "b", "c"], ["d"]]);
});

test("items with different keys never share a batch", async () => {
  const run = vi.fn(async (_items: number[], _key: string) => {});
  const batcher = new Batcher(run);
  await Promise.all([batcher.add(1, "odd"), batcher.add(2, "even"), batcher.add(3, "odd")]);
  expect(run.mock.calls).toEqual([
    [[1, 3], "odd"],
    [[2], "even"],
  ]);
});

test("a batch holds no more than maxItems", async () => {
  const { addAll, batches } = shouting({ maxItems: 2 });
  expect(await addAll("a", "b", "c")).toEqual(["A", "B", "C"]);
  expect(batches).toEqual([["a", "b"], ["c"]]);
});

test("a batch stays within its bytes, and an item that is too large goes alone", async () => {
  const { addAll, batches } = shouting({ bytes: { max: 4, of: (word) => word.length } });
  await addAll("ab", "cd", "e", "oversized", "f");
  expect(batches).toEqual([["ab", "cd"], ["e"], ["oversized"], ["f"]]);
});

test("a batch's error reaches its own callers and no others", async () => {
  const { batcher } = shouting({ maxItems: 2 });
  const outcomes = await Promise.allSettled(["a", "bad", "c"].map((word) => batcher.add(word)));
  expect(outcomes).toMatchObject([
    { reason: { message: "a bad word" } },
    { reason: { message: "a bad word" } },
    { value: "C" },
  ]);
});

test("a lingering batch starts once it has enough items, or else when its time is up", async () => {
  vi.useFakeTimers();
  const { batcher, batches } = shouting({ linger: { ms: 200, isEnough: (words) => words.length === 2 } });
  void batcher.add("a");
  await vi.advanceTimersByTimeAsync(100);
  expect(batches).toEqual([]);
  void batcher.add("b");
  await vi.advanceTimersByTimeAsync(1);
  expect(batches).toEqual([["a", "b"]]);
  expect(vi.getTimerCount()).toBe(0);

  void batcher.add("c");
  await vi.advanceTimersByTimeAsync(199);
  expect(batches).toHaveLength(1);
  await vi.advanceTimersByTimeAsync(1);
  expect(batches).toEqual([["a", "b"], ["c"]]);
});

test("a batch can wait for the one before it and for its cooldown, even if that one failed", async () => {
  const cooled = Promise.withResolvers<void>();
  const { batcher, batches } = shouting({ after: (previous) => previous, cooldown: () => cooled.promise });
  await expect(batcher.add("bad")).rejects.toThrow("a bad word");
  const second = batcher.add("b");
  await nextTick();
  const third = batcher.add("c");
  await nextTick();
  expect(batches).toEqual([["bad"]]);

  cooled.resolve();
  expect(await Promise.all([second, third])).toEqual(["B", "C"]);
  expect(batches).toEqual([["bad"], ["b", "c"]]);
});
