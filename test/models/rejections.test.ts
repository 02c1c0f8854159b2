import { expect, test } from "vitest";
import { PROBE_TEXT } from "../../shared/models/rejections.ts";
import { ask, askAll, echo, GEMINI, OPENAI, rows, setUp } from "./setup.ts";

test.each([GEMINI, OPENAI])("%s stops the run after a few calls if it rejects them all", async (model) => {
  const { open, server } = await setUp({
    speed: 1,
    reply: () => ({ status: 400, text: "Unknown parameter: seed" }),
  });
  const models = open();
  const errors = await Promise.all(
    rows(500).map((text) => ask(models, text, { model }).catch((error) => error)),
  );
  expect(errors.at(-1)).toMatchObject({
    code: "requests_rejected",
    message: `${model} rejects every request: HTTP 400 Unknown parameter: seed`,
  });
  // The calls that are in flight at first, and those that start while the probe is.
  expect(server.calls.length).toBeLessThan(2 * 32 + 4);
});

test("credit that runs out in the middle of a run stops it", async () => {
  let credit = 50;
  const { open, server } = await setUp({
    reply: () => (credit-- > 0 ? "fine" : { status: 400, text: "No credit." }),
  });
  const outcomes = await askAll(open(), rows(2000));
  expect(outcomes.filter((outcome) => outcome === "fine")).toHaveLength(50);
  expect(outcomes.at(-1)).toBe("Refusal requests_rejected");
  expect(server.calls.length).toBeLessThan(200);
});

test("bad rows that stand together and get the same words do not stop the run", async () => {
  const { open, server } = await setUp({
    reply: (request) =>
      request.prompt.startsWith("bad") ? { status: 400, text: "Invalid argument." } : echo(request),
  });
  const outcomes = await askAll(open(), [...rows(100, "bad"), ...rows(5)]);
  expect(outcomes).toEqual([...Array(100).fill("RowFailure bad_request"), ...rows(5)]);
  expect(server.calls.filter(({ prompt }) => prompt === PROBE_TEXT).length).toBeLessThanOrEqual(3);
});

test("answers under other settings do not hide a rejected schema, and the setting is named", async () => {
  const { open } = await setUp({
    reply: ({ body }) =>
      body.response_format ? { status: 400, text: "json_schema is not supported" } : "fine",
  });
  const models = open();
  const calls = rows(40).map((text, i) =>
    ask(models, text, { model: OPENAI, responseSchema: i % 2 ? {} : undefined }),
  );
  expect(await Promise.allSettled(calls)).toContainEqual({
    status: "rejected",
    reason: expect.objectContaining({
      code: "requests_rejected",
      message: expect.stringContaining("set EVALWEIR_STRUCTURED_OUTPUT=false"),
    }),
  });
});

test("embeddings that are all rejected are not halved down to each text", async () => {
  const { open, server } = await setUp({ reply: () => ({ status: 400 }) });
  const models = open();
  const outcomes = await Promise.allSettled(rows(100).map((text) => models.embed(OPENAI, text)));
  expect(outcomes).toMatchObject(Array(100).fill({ reason: { code: "requests_rejected" } }));
  expect(server.calls.length).toBeLessThan(20);
});
