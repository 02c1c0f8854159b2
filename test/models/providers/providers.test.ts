import { describe, expect, onTestFinished, test, vi } from "vitest";
import { readUsage } from "../../../shared/models/budget/usage.ts";
import { type FakeAnswer, startModelServer } from "../../fakes/model-server.ts";
import { ask, askAll, echo, GEMINI, OPENAI, rows, setUp } from "../setup.ts";

const whole = { parse: (reply: any) => reply };

describe.each([
  { api: "gemini", model: GEMINI, env: {} },
  { api: "vertex", model: GEMINI, env: { GOOGLE_GENAI_USE_VERTEXAI: "true" } },
  { api: "openai", model: OPENAI, env: {} },
])("$api", ({ api, model, env }) => {
  test("carries the whole request, and the whole reply back", async () => {
    const toolCalls = [{ name: "open", arguments: { gate: 3 } }];
    const reply = () => ({ text: "done", toolCalls, tokens: { input: 7, output: 5 }, modelVersion: "v2" });
    const { server, open } = await setUp({ env, reply });
    const responseSchema = { type: "object", properties: { score: { type: "number" } } };
    const generation = { temperature: 0, max_output_tokens: 99, stop_sequences: ["END"] };
    const request = { model, system: "Be fair.", responseSchema, generation, tools: [{ name: "open" }] };

    const answer = await ask(open(), "Hello", { ...request, ...whole });

    expect(answer).toMatchObject({
      text: "done",
      toolCalls,
      modelVersion: "v2",
      inputTokens: 7,
      outputTokens: 5,
    });
    expect(server.calls).toMatchObject([{ api, system: "Be fair.", prompt: "Hello", responseSchema }]);
    expect(server.calls[0]?.body).toMatchObject(
      api === "openai"
        ? { temperature: 0, max_tokens: 99, stop: ["END"], tools: [{ function: { name: "open" } }] }
        : {
            generationConfig: { temperature: 0, maxOutputTokens: 99, stopSequences: ["END"] },
            tools: [{ functionDeclarations: [{ name: "open" }] }],
          },
    );
  });

  test.each<[string, FakeAnswer, number]>([
    ["blocked", { blocked: true }, 1],
    ["truncated", { text: '{"score":4,"explanation":"The first', truncated: true }, 2],
    ["unreadable", { text: "junk" }, 3],
    ["bad_request", { status: 400 }, 1],
    ["server_error", { status: 503 }, 5],
    ["server_error", { reset: true }, 5],
  ])("a row that is %s fails alone and is not cached", async (code, answer, attempts) => {
    const { server, open } = await setUp({
      env,
      speed: 500,
      reply: ({ prompt }) => (prompt === "b" ? answer : prompt),
    });
    const models = open();
    expect(await askAll(models, ["a", "b", "c"], { model })).toEqual(["a", `RowFailure ${code}`, "c"]);
    expect(server.calls).toHaveLength(2 + attempts);
    expect(models.freshReplies).toBe(2);
  });

  test("the deadline covers a body that never comes", async () => {
    const { open } = await setUp({
      env: { ...env, EVALWEIR_CALL_TIMEOUT_SECONDS: "0.1" },
      reply: () => ({ hang: true }),
    });
    expect(await askAll(open(), ["a"], { model })).toEqual(["RowFailure timed_out"]);
  });

  test("a 429 is waited out for as long as it asks", async () => {
    const answers = [{ status: 429, retryAfterSeconds: 20 }, { status: 500 }, "fine"];
    const { server, open } = await setUp({ env, speed: 200, reply: () => answers.shift()! });
    expect(await ask(open(), "a", { model })).toBe("fine");
    expect(server.calls[1]!.at - server.calls[0]!.at).toBeGreaterThanOrEqual(20_000);
  });

  test("a bad key stops the run without showing the key", async () => {
    const keys = { GEMINI_API_KEY: "secret-wrong", OPENAI_API_KEY: "secret-wrong" };
    const { server, open } = await setUp({ env: { ...env, ...keys }, key: "right", speed: 1 });
    const models = open();
    const errors = await Promise.all(
      rows(200).map((text) => ask(models, text, { model }).catch((error) => error)),
    );
    expect(new Set(errors.map(({ code }) => code))).toEqual(new Set(["bad_credentials"]));
    expect(errors[0].message).toMatch(/_API_KEY/);
    expect(errors[0].message).not.toMatch(/secret/);
    expect(server.calls.length).toBeLessThanOrEqual(32);
  });

  test.each<[string, FakeAnswer]>([
    ["unknown_model", { status: 404 }],
    ["quota_exhausted", { status: 429 }],
    ["quota_exhausted", { status: 429, retryAfterSeconds: 7200 }],
  ])("%s stops the run after %j", async (code, answer) => {
    const { open } = await setUp({
      env: { ...env, EVALWEIR_QUOTA_WAIT_SECONDS: "20" },
      speed: 500,
      reply: () => answer,
    });
    expect(await askAll(open(), ["a", "b"], { model })).toEqual([`Refusal ${code}`, `Refusal ${code}`]);
  });

  test("a server that is not there stops the run", async () => {
    const gone = await startModelServer();
    await gone.close();
    const { open } = await setUp({ env: { ...gone.env, ...env } });
    await expect(ask(open(), "a", { model })).rejects.toMatchObject({
      code: "unreachable",
      message: expect.stringContaining("_BASE_URL"),
    });
  });

  test("embeddings travel together, are cached, and a rejected text fails alone", async () => {
    const { server, open } = await setUp({
      env,
      embed: (text) => [text.length, 0.5],
      reply: ({ texts }) => (texts.includes("") ? { status: 400 } : ""),
    });
    const name = api === "openai" ? OPENAI : "gemini-embedding-2";
    const texts = Array.from({ length: 150 }, (_, index) => "x".repeat(index + 1));
    const [first, second] = [open(), open()];

    const vectors = await Promise.all(texts.map((text) => first.embed(name, text)));
    expect(vectors).toEqual(texts.map((text) => Float32Array.of(text.length, 0.5)));
    expect(await Promise.all(texts.map((text) => second.embed(name, text)))).toEqual(vectors);
    expect(server.calls).toHaveLength(2);

    const mixed = await Promise.allSettled(["a", "", "bb"].map((text) => second.embed(name, text)));
    expect(mixed).toMatchObject([
      { value: Float32Array.of(1, 0.5) },
      { reason: { code: "bad_request" } },
      { value: Float32Array.of(2, 0.5) },
    ]);
  });
});

test.each([
  [
    GEMINI,
    { error: { details: [{ violations: [{ quotaId: "RequestsPerDayPerModel" }] }] } },
    "Refusal quota_exhausted",
  ],
  [OPENAI, { error: { code: "insufficient_quota" } }, "Refusal quota_exhausted"],
  [OPENAI, { error: { message: "Request too large for small on tokens per min" } }, "RowFailure bad_request"],
])("a 429 from %s that waiting cannot cure is not repeated", async (model, body, outcome) => {
  const { server, open } = await setUp({ reply: () => ({ status: 429, body }) });
  expect(await askAll(open(), ["a"], { model })).toEqual([outcome]);
  expect(server.calls).toHaveLength(1);
});

test("Gemini's thoughts are paid for, and are no part of the reply", async () => {
  const body = {
    candidates: [
      { content: { parts: [{ text: "Hmm.", thought: true }, { text: "Yes." }] }, finishReason: "STOP" },
    ],
    usageMetadata: {
      promptTokenCount: 1000,
      cachedContentTokenCount: 400,
      candidatesTokenCount: 10,
      thoughtsTokenCount: 90,
    },
  };
  const { open, store } = await setUp({ reply: () => ({ body }) });
  const models = open();
  expect(await ask(models, "a", { model: "gemini-helium" })).toBe("Yes.");
  await models.close();
  expect((await readUsage(store, "run")).usd).toBeCloseTo((600 * 1.5 + 400 * 0.075 + 100 * 7.5) / 1e6, 9);
});

test("a second server gets its own calls, and never the first one's key", async () => {
  vi.stubEnv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: secret");
  onTestFinished(() => void vi.unstubAllEnvs());
  await using lab = await startModelServer({ reply: () => "from the lab" });
  const { open } = await setUp({ reply: echo, env: { OPENAI_BASE_URL_LAB: lab.env.OPENAI_BASE_URL } });
  expect(await ask(open(), "a", { model: "openai:llama:8b" })).toBe("a");
  expect(await ask(open(), "a", { model: "openai@lab:llama:8b" })).toBe("from the lab");
  expect(lab.calls[0]?.model).toBe("llama:8b");
  expect(lab.calls[0]?.headers.authorization).toBeUndefined();
  expect(lab.calls[0]?.headers["x-gateway-key"]).toBeUndefined();
});

test("a custom model sees the row, and its faults cost one row each", async () => {
  const agent = ({ act }: any) => act();
  const { open } = await setUp({ custom: { agent }, env: { EVALWEIR_CALL_TIMEOUT_SECONDS: "0.1" } });
  const models = open();
  const acts = [
    () => ({ response: "done", trajectory: [{ tool_name: "open" }] }),
    () => Promise.reject(new Error("no such gate")),
    () => undefined,
    () => new Promise(() => {}),
  ];
  const outcomes = await Promise.allSettled(
    acts.map((act, row) =>
      ask(models, "a", { model: "custom:agent", row: { act }, cache: { row, column: "response" }, ...whole }),
    ),
  );
  expect(outcomes).toMatchObject([
    { value: { text: "done", trajectory: [{ tool_name: "open" }] } },
    { reason: { code: "model_error", message: "no such gate" } },
    { reason: { code: "model_error" } },
    { reason: { code: "timed_out" } },
  ]);
});

test("tokens that nobody reported are not made up", async () => {
  const models = (await setUp({ custom: { agent: () => "done" } })).open();
  const reply = await ask(models, "a", { model: "custom:agent", ...whole });
  await models.close();
  expect(reply).toMatchObject({ text: "done", inputTokens: undefined, outputTokens: undefined });
  expect(models.usage).toMatchObject({ calls: 1, input_tokens: undefined, output_tokens: undefined });
});

test("Vertex AI without credentials says how to sign in, and prints nothing", async () => {
  vi.stubEnv("GOOGLE_APPLICATION_CREDENTIALS", `${import.meta.dirname}/missing.json`);
  vi.stubEnv("GEMINI_API_KEY", "unused");
  onTestFinished(() => void vi.unstubAllEnvs());
  using debug = vi.spyOn(console, "debug");
  const { server, open } = await setUp({
    env: { GOOGLE_GENAI_USE_VERTEXAI: "true", GOOGLE_CLOUD_PROJECT: "p" },
  });
  await expect(ask(open(), "a")).rejects.toMatchObject({
    code: "bad_credentials",
    message: expect.stringContaining("application-default login"),
  });
  expect([server.calls, debug.mock.calls]).toEqual([[], []]);
});

const chat = (finish_reason: unknown) => ({ choices: [{ message: { content: "Half" }, finish_reason }] });
const candidate = { content: { parts: [{ text: "Half" }] } };

test.each([
  [OPENAI, chat("insufficient_system_resource"), "RowFailure unfinished"],
  [OPENAI, chat("model_length"), "RowFailure truncated"],
  [OPENAI, chat("eos_token"), "Half"],
  [OPENAI, chat(null), "Half"],
  [GEMINI, { candidates: [candidate] }, "RowFailure unfinished"],
  [GEMINI, { usageMetadata: { promptTokenCount: 1 } }, "RowFailure unfinished"],
  [GEMINI, {}, "RowFailure server_error"],
])("only a finished reply is an answer: %s %j", async (model, body, outcome) => {
  const { open } = await setUp({ speed: 500, reply: () => ({ body }) });
  expect(await askAll(open(), ["a"], { model })).toEqual([outcome]);
});

test.each([
  ['{"gate": 3}', { gate: 3 }],
  ["", {}],
  ['{"gate": ', '{"gate": '],
  ['{"id": 9007199254740993}', '{"id": 9007199254740993}'],
])("the tool arguments %j lose nothing", async (text, expected) => {
  const message = { tool_calls: [{ function: { name: "open", arguments: text } }] };
  const { open } = await setUp({ reply: () => ({ body: { choices: [{ message }] } }) });
  const answer = await ask(open(), "a", { model: OPENAI, ...whole });
  expect(answer).toMatchObject({ toolCalls: [{ name: "open", arguments: expected }] });
});

test("a rejected row that the server quotes does not stop the run, but a key that expires does", async () => {
  const expired = { error: { message: "Renew it.", details: [{ reason: "API_KEY_INVALID" }] } };
  const { open } = await setUp({
    reply: ({ prompt }) =>
      prompt === "a"
        ? prompt
        : { status: 400, text: `Too long: ${prompt}`, body: prompt === "late" ? expired : undefined },
  });
  const models = open();
  await ask(models, "a");
  expect(await askAll(models, ["It says incorrect API key", "An invalid model"])).toEqual([
    "RowFailure bad_request",
    "RowFailure bad_request",
  ]);
  expect(await askAll(models, ["late"])).toEqual(["Refusal bad_credentials"]);
});

test("an embedding of zeros is not cached", async () => {
  const vectors = [
    [0, 0],
    [1, 0],
  ];
  const models = (await setUp({ embed: () => vectors.shift()! })).open();
  await expect(models.embed(OPENAI, "a")).rejects.toMatchObject({ code: "server_error" });
  expect(await models.embed(OPENAI, "a")).toEqual(Float32Array.of(1, 0));
});
