import { expect, test } from "vitest";
import { estimate } from "../../shared/models/budget/estimate.ts";
import { priceOf } from "../../shared/models/budget/prices.ts";
import { resolveModel } from "../../shared/models/providers/index.ts";
import { checkModel, readModelSettings } from "../../shared/models/settings.ts";

test.each([
  [{}, "gemini-helium", "bad_credentials", /^gemini-helium needs.*GEMINI_API_KEY, or GOOGLE_CLOUD_PROJECT/],
  [{ GEMINI_API_KEY: " " }, "gemini-helium", "bad_credentials", /GEMINI_API_KEY/],
  [{ GEMINI_API_KEY: "a\nb" }, "gemini-helium", "bad_credentials", /GEMINI_API_KEY holds a character/],
  [{ GEMINI_API_KEY: "k" }, "../files", "unknown_model", /not a Gemini model id/],
  [{}, "openai:gpt", "bad_credentials", /OPENAI_BASE_URL.*OPENAI_API_KEY/],
  [{ OPENAI_API_KEY: "k" }, "openai@my-lab:gpt", "bad_credentials", /OPENAI_BASE_URL_MY_LAB/],
  [{ OPENAI_BASE_URL: "localhost:8080" }, "openai:gpt", "bad_settings", /OPENAI_BASE_URL must start/],
  [{}, "gpt-4o", "bad_credentials", /^For a model of OpenAI.* openai:gpt-4o\..*GEMINI_API_KEY/],
  [{}, "ollama:llama", "unknown_model", /openai:NAME/],
  [{}, "custom:constructor", "unknown_model", /settings module/],
])("with %j, %s is refused as %s", (env, model, code, message) => {
  expect(() => checkModel(readModelSettings(env), model)).toThrow(
    expect.objectContaining({ code, message: expect.stringMatching(message) }),
  );
});

test.each([
  [{ GEMINI_API_KEY: "k\n", GOOGLE_CLOUD_PROJECT: "p" }, "https://generativelanguage.googleapis.com", "k"],
  [{ GOOGLE_CLOUD_PROJECT: "p" }, "https://aiplatform.googleapis.com/projects/p/locations/global", undefined],
  [
    {
      GEMINI_API_KEY: "k",
      GOOGLE_CLOUD_PROJECT: "p",
      GOOGLE_CLOUD_LOCATION: "eu",
      GOOGLE_GENAI_USE_VERTEXAI: "True",
    },
    "https://aiplatform.googleapis.com/projects/p/locations/eu",
    undefined,
  ],
])("with %j, Gemini is at %s", (env, address, key) => {
  expect(resolveModel(readModelSettings(env), "gemini-helium").server).toMatchObject({ address, key });
});

test.each([
  ["EVALWEIR_DAILY_BUDGET_USD", "lots"],
  ["EVALWEIR_PRICES", "{"],
  ["EVALWEIR_PRICES", '{"m": {"input": 1}}'],
])("%s=%s is refused by name", (name, value) => {
  expect(() => readModelSettings({ [name]: value })).toThrow(name);
});

test("prices can be overridden, and hold for a model's resource name", () => {
  const settings = readModelSettings({ EVALWEIR_PRICES: '{"gemini-helium": {"input": 1, "output": 2}}' });
  expect(priceOf(settings, "projects/p/locations/l/publishers/google/models/gemini-helium")).toEqual({
    input: 1,
    output: 2,
  });
  expect(priceOf(settings, settings.judgeModel)).toBeDefined();
  expect(priceOf(settings, "constructor")).toBeUndefined();
});

test("an estimate adds up money, and takes the time of the slowest model", () => {
  const call = { prompt: "x".repeat(4000), times: 10_000, outputTokens: 300 };
  const result = estimate(readModelSettings({}), [
    { ...call, model: "gemini-3.5-flash-lite", rpm: 1000 },
    { ...call, model: "openai:local", rpm: 6000 },
  ]);
  expect(result).toMatchObject({ calls: 20_000, usd: 10.5, seconds: 600, unpriced: ["openai:local"] });
});

test("an estimate counts the requests that embeddings share", () => {
  const call = { model: "openai:small", times: 600, outputTokens: 0, isEmbedding: true };
  const callsFor = (prompt: string) => estimate(readModelSettings({}), [{ ...call, prompt }]).calls;
  expect(["short", "x".repeat(20_000)].map(callsFor)).toEqual([6, 300]);
});
