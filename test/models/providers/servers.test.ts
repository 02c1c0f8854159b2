import { describe, expect, test } from "vitest";
import { objectSchema } from "../../../shared/metrics/judge/reply.ts";
import { checkModel, readModelSettings } from "../../../shared/models/settings.ts";
import type { FakeAnswer } from "../../fakes/model-server.ts";
import { CONTEXT_TOKENS, QUIRKS } from "../../fakes/server-quirks.ts";
import { ask, askAll, echo, GEMINI, OPENAI, rows, setUp } from "../setup.ts";

const model = OPENAI;
const responseSchema = objectSchema({
  minimum: { type: "string" },
  score: { type: "number", minimum: 1, maximum: 5 },
});
/** Takes one token of the test server for every word. */
const words = (count: number) => "the ".repeat(count);

test.each(Object.keys(QUIRKS) as (keyof typeof QUIRKS)[])("%s takes a judge's request", async (like) => {
  const { open } = await setUp({ like, reply: echo });
  const request = { responseSchema, generation: { max_output_tokens: 99 } };
  const name = like === "gemini" ? "gemini-3.1-pro-preview" : model;
  expect(await askAll(open(), rows(4), { model: name, ...request })).toEqual(rows(4));
});

test("the schema is strict and has no bounds, but keeps a property that is named like one", async () => {
  const { open, server } = await setUp();
  await ask(open(), "a", { model, responseSchema });
  expect(server.calls[0]!.body.response_format.json_schema).toEqual({
    name: "reply",
    strict: true,
    schema: objectSchema({ minimum: { type: "string" }, score: { type: "number" } }),
  });
});

describe("the key for the token limit", () => {
  const limited = { model, generation: { max_output_tokens: 99 } };

  test("changes if the server rejects it, for later sessions too", async () => {
    const { open, server } = await setUp({ like: "openai" });
    await ask(open(), "a", limited);
    await ask(open(), "b", limited);
    expect(server.calls.map(({ body }) => [body.max_tokens, body.max_completion_tokens])).toEqual([
      [99, undefined],
      [undefined, 99],
      [undefined, 99],
    ]);
  });

  test("stays if the other key does not help", async () => {
    const { open, server } = await setUp({
      reply: ({ prompt, body }) =>
        prompt === "a" ? { status: 400, text: `Unknown word in ${JSON.stringify(body)}` } : "",
    });
    expect(await askAll(open(), ["a"], limited)).toEqual(["RowFailure bad_request"]);
    await ask(open(), "b", limited);
    expect(server.calls.at(-1)!.body.max_tokens).toBe(99);
  });
});

test("OpenAI's tools need thinking_level none, and the error says so", async () => {
  const { open } = await setUp({ like: "openai", reply: echo });
  const request = { model, tools: [{ name: "open" }] };
  await expect(ask(open(), "a", request)).rejects.toThrow("Set generation.thinking_level to none");
  expect(await ask(open(), "a", { ...request, generation: { thinking_level: "none" } })).toBe("a");
});

describe("a server's own keys", () => {
  test.each([
    [OPENAI, { chat_template_kwargs: { enable_thinking: false } }],
    [GEMINI, { safetySettings: [{ category: "HARM_CATEGORY_HARASSMENT", threshold: "OFF" }] }],
  ])("reach %s", async (name, extra_body) => {
    const { open, server } = await setUp();
    await ask(open(), "a", { model: name, generation: { extra_body } });
    expect(server.calls[0]!.body).toMatchObject(extra_body);
    expect(server.calls[0]!.body).not.toHaveProperty("extra_body");
  });

  test.each(["api_base", "n", "model"])("%s needs the machine's consent", async (key) => {
    const request = { model, generation: { extra_body: { [key]: "x" } } };
    const plain = await setUp();
    await expect(ask(plain.open(), "a", request)).rejects.toThrow("EVALWEIR_EXTRA_BODY_KEYS");
    expect(plain.server.calls).toEqual([]);

    const { open, server } = await setUp({ env: { EVALWEIR_EXTRA_BODY_KEYS: `other, ${key}` } });
    await ask(open(), "a", request);
    expect(server.calls[0]!.body[key]).toBe("x");
  });
});

test("Azure's dated address is refused with the one that works", () => {
  const OPENAI_BASE_URL =
    "https://r.openai.azure.com/openai/deployments/judge/chat/completions?api-version=2024-10-21";
  expect(() => checkModel(readModelSettings({ OPENAI_BASE_URL }), "openai:gpt")).toThrow(
    "Set it to https://r.openai.azure.com/openai/v1, with judge as the model",
  );
});

describe("OpenRouter", () => {
  test.each<[FakeAnswer, string, RegExp]>([
    [{ status: 400, text: "Too long." }, "bad_request", /HTTP 400 Provider returned error: Too long/],
    [{ status: 503, text: "Overloaded." }, "server_error", /HTTP 503 .*Overloaded/],
    [{ status: 404 }, "unknown_model", /does not serve/],
    [{ status: 402, text: "Insufficient credits." }, "quota_exhausted", /Insufficient credits/],
    [{ blocked: true }, "blocked", /flagged/],
    [{ body: { error: "Model is unloaded." } }, "server_error", /Model is unloaded/],
    [
      { body: { choices: [{ message: { content: "Half" }, error: { code: 400, message: "Cut off." } }] } },
      "bad_request",
      /Cut off/,
    ],
  ])("%j is %s", async (answer, code, message) => {
    const { open } = await setUp({ like: "openrouter", speed: 500, reply: () => answer });
    await expect(ask(open(), "a", { model })).rejects.toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
  });

  test("a 429 inside a 200, and a 402 that names a time, are waited out", async () => {
    const answers = [{ status: 429 }, { status: 402, retryAfterSeconds: 20 }, "fine"];
    const { open, server } = await setUp({ like: "openrouter", speed: 200, reply: () => answers.shift()! });
    expect(await ask(open(), "a", { model })).toBe("fine");
    expect(server.calls[2]!.at - server.calls[1]!.at).toBeGreaterThanOrEqual(20_000);
  });

  test("a reply that only speaks of an error is an answer", async () => {
    const body = { error: null, choices: [{ message: { content: "error" }, error: null }] };
    const { open } = await setUp({ reply: () => ({ body }) });
    expect(await ask(open(), "a", { model })).toBe("error");
  });
});

test("Gemini's 499 is tried again", async () => {
  const answers = [{ status: 499 }, "fine"];
  const { open } = await setUp({ reply: () => answers.shift()! });
  expect(await ask(open(), "a")).toBe("fine");
});

describe("a prompt that is too long fails its row alone", () => {
  test.each([
    ["vllm", "bad_request", /maximum context length/],
    ["llama.cpp", "bad_request", /exceeds the available context size/],
    ["ollama", "input_too_long", /read only 4096 tokens.*OLLAMA_CONTEXT_LENGTH/],
  ] as const)("on %s", async (like, code, message) => {
    const models = (await setUp({ like, reply: () => "fine" })).open();
    const lengths = [CONTEXT_TOKENS + 1, 1.1 * CONTEXT_TOKENS, 2 * CONTEXT_TOKENS, 9 * CONTEXT_TOKENS];
    for (const length of lengths) {
      await expect(ask(models, words(length), { model })).rejects.toMatchObject({
        code,
        message: expect.stringMatching(message),
      });
    }
    // A count that is round by chance.
    expect(await ask(models, words(CONTEXT_TOKENS / 2), { model })).toBe("fine");
    expect(models.freshReplies).toBe(1);
  });

  test.each([
    ["words", words(13_500), 2048, "RowFailure input_too_long"],
    ["Chinese", "评估语言模型的输出".repeat(2000), 2048, "RowFailure input_too_long"],
    ["words that were all read", words(2000), 2048, "fine"],
    ["padding", `${" ".repeat(30_000)}${"=".repeat(24_000)}`, 2048, "fine"],
    ["a placeholder for the count", words(13_500), 10, "fine"],
  ])("behind a gateway, by the count alone: %s", async (_, text, input, outcome) => {
    const { open } = await setUp({ reply: () => ({ text: "fine", tokens: { input, output: 1 } }) });
    expect(await askAll(open(), [text], { model })).toEqual([outcome]);
  });

  test("and the cached reply to one is not used", async () => {
    const { open, store, server } = await setUp({ reply: () => "fresh" });
    const text = words(13_500);
    const models = open();
    await ask(models, text, { model });
    const [{ id, data }] = (await store.query<object>("model-cache", { limit: 1 })) as any;
    await store.commit([
      { collection: "model-cache", id, data: { ...data, text: "cut", inputTokens: 2048 } },
    ]);
    expect(await ask(models, text, { model })).toBe("fresh");
    expect(server.calls).toHaveLength(2);
  });
});

test.each([
  ["gemini-embedding-001", 2048],
  ["gemini-embedding-2", 8192],
])("the Gemini API's %s is not trusted with more than %i tokens", async (name, limit) => {
  const { open, server } = await setUp();
  const models = open();
  const texts = ["short", words(limit), words(limit + 1), words(3 * limit)];
  expect(await Promise.allSettled(texts.map((text) => models.embed(name, text)))).toMatchObject([
    { status: "fulfilled" },
    { status: "fulfilled" },
    { reason: { code: "input_too_long" } },
    { reason: { code: "input_too_long" } },
  ]);
  expect(server.calls.filter(({ kind }) => kind === "count")).toHaveLength(2);
});

test.each([
  [{ prompt_tokens: 100, completion_tokens: 10, total_tokens: 1110 }, 100, 1010],
  [{ prompt_tokens: 100, completion_tokens: 10 }, 100, 10],
  [{ prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 }, undefined, undefined],
])("the usage %j is %s tokens in and %s out", async (usage, input_tokens, output_tokens) => {
  const body = { usage, choices: [{ message: { content: "Yes." } }] };
  const models = (await setUp({ reply: () => ({ body }) })).open();
  await ask(models, "a", { model });
  expect(models.usage).toMatchObject({ input_tokens, output_tokens });
});
