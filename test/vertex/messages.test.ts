import { expect, onTestFinished, test } from "vitest";
import { startModelServer } from "../fakes/model-server.ts";
import { fenced } from "../metrics/judge/harness.ts";
import { vertex } from "./client.ts";

async function judged() {
  const server = await startModelServer({ reply: () => '{"explanation":"So.","score":1}' });
  onTestFinished(server.close);
  return { ...vertex(server.env), calls: server.calls };
}

const pointwise = (metricPromptTemplate: string, instance: object) => ({
  pointwiseMetricInput: { metricSpec: { metricPromptTemplate }, instance },
  autoraterConfig: { samplingCount: 1 },
});
const json = (cells: object) => ({ jsonInstance: JSON.stringify(cells) });

const ask = { role: "user", parts: [{ text: "How high?" }] };
const steps = [
  { role: "model", parts: [{ functionCall: { name: "level", args: {} } }] },
  { role: "user", parts: [{ functionResponse: { name: "level", response: { output: "2.41 m" } } }] },
];
const answer = { role: "model", parts: [{ text: "Hm.", thought: true }, { text: "2.41 metres." }] };

test.each([
  ["a log in JSON", json({ messages: [ask, ...steps, answer] })],
  ["a log beside empty cells", json({ messages: [ask, ...steps, answer], prompt: null, steps: null })],
  [
    "contents",
    {
      contentMapInstance: {
        values: { prompt: { contents: [ask] }, response: { contents: [...steps, answer] } },
      },
    },
  ],
])("a judge sees the steps and no thinking, given %s", async (_, instance) => {
  const { evaluate, calls } = await judged();
  expect((await evaluate(pointwise("{prompt} {steps} {response}", instance))).status).toBe(200);
  expect(["prompt", "steps", "response"].map((name) => fenced(calls[0]!.prompt, name))).toEqual([
    "How high?",
    "assistant calls level: {}\nlevel returns: 2.41 m",
    "2.41 metres.",
  ]);
});

test.each([
  [{ messages: [ask, { role: "model", parts: [{ hologram: {} }] }] }, "no reader knows"],
  [{ prompt: "How high?", response: "<think>Hm." }, "no answer"],
  [{ prompt: null, response: "2.41 metres." }, "prompt"],
])("no judge is asked about %j", async (cells, cause) => {
  const { evaluate, calls } = await judged();
  const { status, body } = await evaluate(pointwise("{prompt} {response}", json(cells)));
  expect([status, body.error?.message, calls]).toEqual([400, expect.stringContaining(cause), []]);
});

test("computed metrics leave out thinking, and read any family's call", async () => {
  const { evaluate } = vertex();
  const input = (prediction: string, reference: string) => ({
    metricSpec: {},
    instances: [{ prediction, reference }],
  });
  const text = await evaluate({ exactMatchInput: input("<think>Hm.</think>Lyon", "Lyon") });
  expect(text.body).toEqual({ exactMatchResults: { exactMatchMetricValues: [{ score: 1 }] } });

  const bedrock = { role: "assistant", content: [{ toolUse: { toolUseId: "t", name: "level", input: {} } }] };
  const reference = JSON.stringify({ tool_calls: [{ name: "level", arguments: {} }] });
  const call = await evaluate({ toolNameMatchInput: input(JSON.stringify(bedrock), reference) });
  expect(call.body).toEqual({ toolNameMatchResults: { toolNameMatchMetricValues: [{ score: 1 }] } });
});
