import { expect, test, vi } from "vitest";
import { readUsage } from "../../shared/models/budget/usage.ts";
import { MODEL_COLLECTIONS } from "../../shared/models/store.ts";
import { ask, askAll, echo, GEMINI, rows, setUp, viewOf } from "./setup.ts";

test("a session without calls does not touch the store", async () => {
  const { open } = await setUp();
  await expect(open({ store: {} as any }).close()).resolves.toBeUndefined();
});

test("a repeated run makes one call and one lookup; a changed row makes one more call", async () => {
  const { server, store, open } = await setUp({ reply: echo });
  await askAll(open(), rows(100));
  const getMany = vi.fn(store.getMany.bind(store));
  const again = open({
    store: viewOf(store, { getMany: getMany as any }),
    account: "again",
    generationScope: "again",
  });

  expect(await askAll(again, rows(100))).toEqual(rows(100));
  const lookups = getMany.mock.calls.filter(([collection]) => collection === MODEL_COLLECTIONS.cache);
  expect([server.calls.length, lookups.length, again.freshReplies]).toEqual([101, 1, 0]);

  await askAll(again, [...rows(99), "changed"]);
  await again.close();
  expect(await readUsage(store, "again")).toMatchObject({
    calls: 2,
    cached: 199,
    model_versions: { [GEMINI]: [`${GEMINI}-001`] },
  });
});

test("another model behind the name answers every row, and none twice", async () => {
  let modelVersion = "old";
  const { server, open } = await setUp({ reply: () => ({ text: modelVersion, modelVersion }) });
  await askAll(open(), rows(20));
  modelVersion = "new";
  const again = open({ account: "again" });
  expect(new Set(await askAll(again, rows(20)))).toEqual(new Set(["new"]));
  expect(server.calls).toHaveLength(40);
  expect(again.usage).toMatchObject({ calls: 20, cached: 0, model_versions: { [GEMINI]: ["new"] } });
});

test("a run's batches ask once which model answers, within the budget, and keep the cached replies", async () => {
  let count = 0;
  const { server, open } = await setUp({ reply: () => String(++count) });
  const first = await askAll(open(), rows(10));
  const batches = await Promise.all(
    [rows(10).slice(0, 5), rows(10).slice(5)].map((texts) => askAll(open({ account: "again" }), texts)),
  );
  expect([batches.flat(), server.calls.length]).toEqual([first, 11]);
  const poor = open({ account: "poor", budget: { usd: 0, maxCalls: 0 } });
  expect(new Set(await askAll(poor, rows(10)))).toEqual(new Set(["Refusal budget_exhausted"]));
});

test("if asking for the version fails, only that row fails, and the next asks", async () => {
  let rejects = 0;
  const { server, open } = await setUp({ reply: ({ prompt }) => (rejects-- > 0 ? "junk" : prompt) });
  await askAll(open(), rows(10));
  rejects = 3;
  const replies = await askAll(open({ account: "again" }), rows(10));
  expect([replies, server.calls.length]).toEqual([rows(10).with(0, "RowFailure unreadable"), 14]);
});

test.each([
  { model: "gemini-helium" },
  { system: "Be strict." },
  { generation: { temperature: 1 } },
  { responseSchema: { type: "object" } },
  { tools: [{ name: "open" }] },
  { cache: { sample: 1 } },
])("%j makes another request", async (change) => {
  const { server, open } = await setUp();
  await ask(open(), "a");
  await ask(open(), "a", change);
  expect(server.calls).toHaveLength(2);
});

test.each([
  ["a generation", {}, { cache: { row: 1, column: "response" } }],
  ["a judge's reply under --no-cache", { cache: { read: false, write: true } }, {}],
  ["the verdict of custom code", {}, { model: "custom:judge" }],
])("%s is reused by its own run, and by no other", async (_, session, request) => {
  let count = 0;
  const reply = () => String(++count);
  const { open } = await setUp({ reply, custom: { judge: reply } });
  const replies = [];
  for (const generationScope of ["first", "first", "second"]) {
    replies.push(await ask(open({ ...session, generationScope }), "a", request));
  }
  expect(replies).toEqual(["1", "1", "2"]);
});

test("identical requests at one time share a call, across sessions too", async () => {
  const { server, open } = await setUp({ reply: echo });
  expect(await Promise.all([askAll(open(), ["a", "a"]), askAll(open(), ["a"])])).toEqual([["a", "a"], ["a"]]);
  expect(server.calls).toHaveLength(1);
});

test("a session is not stopped by the budget of another that asked the same", async () => {
  const { open } = await setUp({ reply: echo });
  const poor = open({ account: "poor", budget: { usd: 0, maxCalls: 0 } });
  expect(await Promise.all([askAll(poor, ["a"]), askAll(open(), ["a"])])).toEqual([
    ["Refusal budget_exhausted"],
    ["a"],
  ]);
});

test("a process that dies loses only its calls in flight", async () => {
  let answered = 0;
  let isDying = true;
  const { server, store, open } = await setUp({
    reply: ({ prompt }) => (isDying && ++answered > 80 ? { hang: true } : prompt),
  });
  const end = new AbortController();
  const dying = open({ signal: end.signal });
  const abandoned = askAll(dying, rows(100));
  await vi.waitUntil(() => dying.freshReplies === 80 && server.calls.length === 100, { timeout: 20_000 });
  isDying = false;

  expect(await askAll(open({ store: viewOf(store) }), rows(100))).toEqual(rows(100));
  expect(server.calls).toHaveLength(120);
  end.abort();
  // Otherwise the aborted session waits out its grace for the calls that hang.
  await server.close();
  await abandoned;
});

test("replies are kept only if asked, and only as long as asked", async () => {
  const { server, store, clock, open } = await setUp();
  await ask(open({ cache: { read: true, write: false } }), "a");
  expect(store.collections.get(MODEL_COLLECTIONS.cache)?.size).toBe(0);
  await ask(open({ cache: { read: true, write: true, ttlMs: 100 } }), "a");
  await clock.sleep(200);
  const models = open();
  await ask(models, "a");
  await models.close();
  expect(server.calls).toHaveLength(3);
  const documents = [...store.collections.values()].flatMap((collection) => [...collection.values()]);
  expect(documents.filter(({ expiresAt }) => expiresAt === Infinity)).toEqual([]);
});

test("a refusal ends the waiting at once, and the reply in flight is still kept", async () => {
  const slow = Promise.withResolvers<string>();
  const { server, open } = await setUp({
    reply: ({ prompt }) => (prompt === "slow" ? slow.promise : { status: 404 }),
  });
  const models = open();
  const inFlight = ask(models, "slow");
  await vi.waitUntil(() => server.calls.length === 1, { timeout: 20_000 });
  expect(new Set(await askAll(models, rows(50), { rpm: 0.01 }))).toEqual(new Set(["Refusal unknown_model"]));
  slow.resolve("kept");
  await models.close();
  expect([await inFlight, models.freshReplies]).toEqual(["kept", 1]);
});

test("an abort rejects calls in flight and calls waiting with its reason", async () => {
  const stop = new AbortController();
  const reason = new Error("cancelled");
  const { open } = await setUp({ reply: () => (stop.abort(reason), { hang: true }) });
  const models = open({ signal: stop.signal });
  const errors = await Promise.all(rows(100).map((text) => ask(models, text).catch((error) => error)));
  expect(new Set(errors)).toEqual(new Set([reason]));
});

test.each(["get", "getMany", "commit"])(
  "an error of the store's %s comes through as it is",
  async (method) => {
    const { store, open } = await setUp();
    const error = new Error("unavailable");
    await expect(
      ask(open({ store: viewOf(store, { [method]: () => Promise.reject(error) }) }), "a"),
    ).rejects.toBe(error);
  },
);

test("replies that arrive in the pause after a write share the next, and are returned only after it", async () => {
  const { store, clock, open } = await setUp({ reply: echo });
  const [pause, cacheWritePause] = [Promise.withResolvers<void>(), 12_345];
  const commit = vi.fn(store.commit.bind(store));
  const session = open({
    store: viewOf(store, { commit }),
    clock: {
      now: () => clock.now(),
      sleep: (ms, signal) => (ms === cacheWritePause ? pause.promise : clock.sleep(ms, signal)),
    },
    cacheWritePause,
  });
  await ask(session, "first");
  const later = askAll(session, rows(20));
  await vi.waitFor(() => expect(session.usage.calls).toBe(21), 10_000);
  expect(await Promise.race([later, Promise.resolve("waiting")])).toBe("waiting");

  pause.resolve();
  expect(await later).toEqual(rows(20));
  const cached = commit.mock.calls.filter(([[write]]) => write!.collection === MODEL_COLLECTIONS.cache);
  expect(cached.map(([writes]) => writes.length)).toEqual([1, 20]);
});
