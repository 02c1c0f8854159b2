import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { billingServer, PRICE } from "../fakes/billing-server.ts";
import { jsonl, workspace } from "../support/workspace.ts";

const MODEL = "openai:small";
const PRICED = { EVALWEIR_PRICES: JSON.stringify({ [MODEL]: PRICE }) };

async function setUp(env: Record<string, string>, ...args: Parameters<typeof billingServer>) {
  const server = await billingServer(...args);
  onTestFinished(server.close);
  const space = workspace({ ...server.env, ...env });
  const rows = Array.from({ length: 200 }, (_, id) => ({ prompt: `Question ${id}?`, response: "Yes." }));
  space.write("a.jsonl", jsonl(rows));
  const judge = { model: MODEL, samples: 1, rpm: 60_000 };
  space.write("a.evalweir.yaml", JSON.stringify({ metrics: ["fluency"], judge }));
  const run = async (limit: string) => (await space.evaluate(["a.jsonl", "--set", limit])).summary.run;
  return { ...space, server, run };
}

test.each(["empty", "dropped", "broken"] as const)(
  "a reply that is %s counts as a call",
  async (behaviour) => {
    const { server, run } = await setUp({}, () => behaviour);
    expect(await run("max_calls=10")).toMatchObject({
      error: { code: "budget_exhausted" },
      usage: { calls: 10 },
    });
    expect(server.calls).toHaveLength(10);
  },
);

test.each([
  ["grow", "long", false, 0.5],
  ["grow past the limit of their request", "long", true, 0.5],
  ["come late", "late", false, 0.1],
] as const)("replies that %s do not pass the budget", async (_, behaviour, ignoresLimit, usd) => {
  const env = { ...PRICED, EVALWEIR_CALL_TIMEOUT_SECONDS: behaviour === "late" ? "0.2" : "120" };
  const { server, run } = await setUp(env, (call) => (call < 20 ? "good" : behaviour), { ignoresLimit });
  const { error, usage } = await run(`budget_usd=${usd}`);
  const bill = server.bill();
  expect(error.code).toBe("budget_exhausted");
  expect(bill.usd).toBeLessThanOrEqual(usd + bill.dearestCall);
  expect(usage.usd).toBeGreaterThanOrEqual(bill.usd - 1e-9);
});

test("budget_usd is refused for a model with no price", async () => {
  const { server, cli } = await setUp({}, () => "good");
  expect(await cli(["run", "a.jsonl", "--set", "budget_usd=1"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("EVALWEIR_PRICES"),
  });
  expect(server.calls).toEqual([]);
});

test("max_calls is refused as the only limit of a model that it does not limit", async () => {
  const { server, cli } = await setUp(PRICED, () => "good");
  expect(await cli(["run", "a.jsonl", "--set", "max_calls=10"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("would not limit openai:small; set budget_usd"),
  });
  expect(server.calls).toEqual([]);
});

test("the same command does not spend a spent budget again", async () => {
  const { server, run } = await setUp(PRICED, () => "good");
  const first = await run("budget_usd=0.05");
  expect(first.error.code).toBe("budget_exhausted");
  expect(server.bill().usd).toBeGreaterThan(0.045);
  expect(await run("budget_usd=0.05")).toEqual(first);
  expect(server.calls).toHaveLength(first.usage.calls);
});

test("five kills neither hide a call nor use up a budget of twice the cost", async () => {
  const { server, run, start } = await setUp(PRICED, () => "good");
  for (let kills = 1; kills <= 5; kills++) {
    const { child, ended } = start(["run", "a.jsonl", "--set", "budget_usd=0.6"]);
    while (server.calls.length < 30 * kills) await once(server.events, "call");
    child.kill("SIGKILL");
    await ended;
  }
  const { status, usage } = await run("budget_usd=0.6");
  expect(status).toBe("succeeded");
  expect(usage.calls).toBeGreaterThanOrEqual(server.bill().calls);
  expect(usage.usd).toBeGreaterThanOrEqual(server.bill().usd - 1e-9);
});
