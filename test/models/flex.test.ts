import { expect, test } from "vitest";
import { type FakeAnswer, type FakeRequest, startModelServer } from "../fakes/model-server.ts";
import { jsonl, workspace } from "../support/workspace.ts";
import { ask, GEMINI, OPENAI, setUp } from "./setup.ts";

const price = { input: 1, output: 3 };
const PRICES = { EVALWEIR_PRICES: JSON.stringify({ [GEMINI]: price, [OPENAI]: price }) };
/** Costs $0.004 at the usual price. */
const answer = { text: "yes", tokens: { input: 1000, output: 1000 } };

function asksForFlex({ api, body, headers }: FakeRequest) {
  const tier = {
    openai: body.service_tier,
    gemini: body.serviceTier,
    vertex: headers["x-vertex-ai-llm-shared-request-type"],
  };
  return tier[api] === "flex";
}

/** Asks twice, one call after the other. `onFlex` answers the first call that asks for flex. */
async function twoCalls(model: string, onFlex?: FakeAnswer, env = {}) {
  const first = [onFlex];
  const { server, open } = await setUp({
    env: { ...PRICES, ...env },
    reply: (request) => (asksForFlex(request) ? (first.pop() ?? { ...answer, flex: true }) : answer),
  });
  const session = open({ prefersFlex: true });
  expect([await ask(session, "a", { model }), await ask(session, "b", { model })]).toEqual(["yes", "yes"]);
  await session.close();
  return { flex: server.calls.map(asksForFlex), apis: server.calls.map(({ api }) => api), ...session.usage };
}

test.each([
  ["openai", OPENAI, {}],
  ["gemini", GEMINI, {}],
  ["vertex", GEMINI, { GOOGLE_GENAI_USE_VERTEXAI: "true" }],
])("a flex call to %s costs half", async (api, model, env) => {
  expect(await twoCalls(model, undefined, env)).toMatchObject({
    apis: [api, api],
    flex: [true, true],
    usd: expect.closeTo(0.004, 6),
  });
});

test.each([
  ["is served as standard", answer, [true, true], 0.006],
  ["is shed with 503", { status: 503 }, [true, false, true], 0.006],
  [
    "is shed with 429",
    { status: 429, text: "Resource Unavailable", retryAfterSeconds: 300 },
    [true, false, true],
    0.006,
  ],
  ["meets the quota", { status: 429, retryAfterSeconds: 1 }, [true, true, true], 0.004],
  ["is not offered", { status: 400, text: "Invalid service_tier argument" }, [true, false, false], 0.008],
])("a flex call that %s is charged what was paid", async (_, onFlex, flex, usd) => {
  expect(await twoCalls(OPENAI, onFlex)).toMatchObject({ flex, calls: 2, usd: expect.closeTo(usd, 6) });
});

test("a flex call that times out is sent again as standard", async () => {
  const { flex, unconfirmed_usd } = await twoCalls(
    OPENAI,
    { hang: true },
    { EVALWEIR_CALL_TIMEOUT_SECONDS: "2" },
  );
  expect(flex.slice(0, 2)).toEqual([true, false]);
  expect(unconfirmed_usd).toBeGreaterThan(0);
});

test.each([
  ["flex", 0.002],
  ["standard", 0.004],
])("the spec's service_tier: %s reaches the calls", async (tier, usd) => {
  await using server = await startModelServer({
    reply: (request) => ({ ...answer, flex: asksForFlex(request) }),
  });
  const { write, evaluate } = workspace({ ...server.env, ...PRICES });
  write("evalweir.yaml", `model: ${OPENAI}\nservice_tier: ${tier}\nmetrics: [exact_match]`);
  const { summary } = await evaluate([write("d.jsonl", jsonl([{ prompt: "Is it?", reference: "yes" }]))]);
  expect(summary.run.usage.usd).toBeCloseTo(usd, 6);
});
