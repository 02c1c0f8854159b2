import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { attributesOf } from "../../../shared/dataset/traces/attributes.ts";
import { exportEvaluations } from "../../../shared/monitors/traces/evaluation-events.ts";
import { decode } from "../../../shared/monitors/traces/protobuf.ts";
import { settingsOf } from "../../../shared/spec/settings.ts";
import { listenOnLoopback } from "../../support/loopback.ts";
import { KEY, traced } from "./harness.ts";

const explained = { name: "explained", score: () => ({ score: 0, explanation: "zebrasecret" }) };

async function scoredWith(options: object, statuses: number[] = []) {
  const requests: any[] = [];
  async function take(request: IncomingMessage, response: ServerResponse) {
    const { resourceLogs } = decode("logs", await buffer(request)) as any;
    const records = resourceLogs[0].scopeLogs[0].logRecords.map((record: any) => ({
      ...record,
      attributes: Object.fromEntries(attributesOf(record.attributes)),
    }));
    requests.push({ url: request.url, headers: request.headers, records });
    response.writeHead(statuses.shift() ?? 200).end();
  }
  const server = createServer((request, response) => void take(request, response));
  const origin = await listenOnLoopback(server);
  const bot = await traced(
    {},
    { metrics: [explained] },
    {
      ...KEY,
      EVALWEIR_OTLP_ENDPOINT: `${origin}/otel/`,
      EVALWEIR_OTLP_HEADERS: "authorization=Basic%20a2V5==, x-team=blue",
    },
  );
  await bot.define({ metrics: ["json_valid", "explained", "exact_match"], monitor: options });
  const spans = bot.turn("a");
  await bot.export(spans);
  await bot.post([{ response: "an event that is no trace" }]);
  await bot.after(30);
  expect(bot.evaluations).toHaveLength(1);
  const deliver = () => exportEvaluations(bot.runtime, bot.evaluations[0]!);
  return {
    bot,
    requests,
    deliver,
    answered: spans[2]!,
    [Symbol.asyncDispose]: () => server[Symbol.asyncDispose](),
  };
}

test("each score goes back as an event on the call that answered", async () => {
  await using world = await scoredWith({});
  await world.deliver();
  const { traceId, spanId } = world.answered;
  const event = (name: string, more: object) => ({
    traceId,
    spanId,
    eventName: "gen_ai.evaluation.result",
    attributes: { "gen_ai.evaluation.name": name, ...more },
  });
  expect(world.requests).toMatchObject([
    {
      url: "/otel/v1/logs",
      headers: { authorization: "Basic a2V5==", "x-team": "blue", "content-type": "application/x-protobuf" },
      records: [
        event("json_valid", { "gen_ai.evaluation.score.value": 1 }),
        event("explained", {
          "gen_ai.evaluation.score.value": 0,
          "gen_ai.evaluation.explanation": "zebrasecret",
        }),
        event("exact_match", { "error.type": expect.any(String) }),
      ],
    },
  ]);
  expect(world.requests[0].records[2].attributes).not.toHaveProperty(["gen_ai.evaluation.score.value"]);
});

test("with `store_text: false` no explanation is sent", async () => {
  await using world = await scoredWith({ store_text: false });
  await world.deliver();
  expect(world.requests[0].records).toHaveLength(3);
  expect(JSON.stringify(world.requests)).not.toContain("zebrasecret");
});

test("a busy address is tried again, and neither one that refuses nor any past the retention", async () => {
  await using world = await scoredWith({ retention: "10m" }, [503, 401]);
  await expect(world.deliver()).rejects.toThrow("503");
  await world.deliver();
  await world.bot.clock.advance(600_000);
  await world.deliver();
  expect(world.requests).toHaveLength(2);
  expect(world.bot.runtime.logs.filter(({ message }) => message === "scores not exported")).toHaveLength(2);
});

test("a bad address or header refuses the start, and does not show the key", () => {
  expect(() => settingsOf({ EVALWEIR_OTLP_ENDPOINT: "localhost:4318" })).toThrow("EVALWEIR_OTLP_ENDPOINT");
  expect(() =>
    settingsOf({ EVALWEIR_OTLP_ENDPOINT: "http://127.0.0.1", EVALWEIR_OTLP_HEADERS: "Bearer key" }),
  ).toThrow(/^EVALWEIR_OTLP_HEADERS: expected name=value,name=value$/);
});
